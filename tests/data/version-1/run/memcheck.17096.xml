<?xml version="1.0"?>

<valgrindoutput>

<protocolversion>4</protocolversion>
<protocoltool>memcheck</protocoltool>

<preamble>
  <line>Memcheck, a memory error detector</line>
  <line>Copyright (C) 2002-2022, and GNU GPL'd, by Julian Seward et al.</line>
  <line>Using Valgrind-3.19.0 and LibVEX; rerun with -h for copyright info</line>
  <line>Command: ./app</line>
</preamble>

<pid>17096</pid>
<ppid>17095</ppid>
<tool>memcheck</tool>

<args>
  <vargv>
    <exe>/usr/bin/valgrind.bin</exe>
    <arg>--command-line-only=yes</arg>
    <arg>--leak-check=full</arg>
    <arg>--show-leak-kinds=all</arg>
    <arg>--num-callers=100</arg>
    <arg>--keep-debuginfo=yes</arg>
    <arg>--track-origins=yes</arg>
    <arg>--demangle=no</arg>
    <arg>--vgdb=no</arg>
    <arg>--show-leak-kinds=definite</arg>
    <arg>--tool=memcheck</arg>
    <arg>--xml=yes</arg>
    <arg>--xml-file=/home/user/app/run/memcheck.%p.xml</arg>
    <arg>--log-file=/home/user/app/run/valgrind.txt</arg>
  </vargv>
  <argv>
    <exe>./app</exe>
  </argv>
</args>

<status>
  <state>RUNNING</state>
  <time>00:00:00:00.255 </time>
</status>


<status>
  <state>FINISHED</state>
  <time>00:00:00:01.102 </time>
</status>

<error>
  <unique>0x1</unique>
  <tid>1</tid>
  <kind>Leak_DefinitelyLost</kind>
  <xwhat>
    <text>8 bytes in 1 blocks are definitely lost in loss record 2 of 11</text>
    <leakedbytes>8</leakedbytes>
    <leakedblocks>1</leakedblocks>
  </xwhat>
  <stack>
    <frame>
      <ip>0x48417B4</ip>
      <obj>/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x48BB1FA</ip>
      <obj>/home/user/app/libsieve.so</obj>
      <fn>new_object</fn>
      <dir>/home/user/sieve</dir>
      <file>leaky_driver.c</file>
      <line>43</line>
    </frame>
    <frame>
      <ip>0x48BB368</ip>
      <obj>/home/user/app/libsieve.so</obj>
      <fn>create_context</fn>
      <dir>/home/user/sieve</dir>
      <file>leaky_driver.c</file>
      <line>81</line>
    </frame>
    <frame>
      <ip>0x4858359</ip>
      <obj>/usr/lib/vgcl/libvgcl-track.so</obj>
      <fn>track_clCreateContext</fn>
      <dir>/usr/src/vgcl/src/tracker</dir>
      <file>entry_points.def</file>
      <line>26</line>
    </frame>
    <frame>
      <ip>0x48583AF</ip>
      <obj>/usr/lib/vgcl/libvgcl-track.so</obj>
      <fn>layer_clCreateContext</fn>
      <dir>/usr/src/vgcl/src/tracker</dir>
      <file>entry_points.def</file>
      <line>26</line>
    </frame>
    <frame>
      <ip>0x4862B99</ip>
      <obj>/usr/lib/vgcl/libvgcl-track.so</obj>
      <fn>clCreateContext</fn>
      <dir>/usr/src/vgcl/src/tracker</dir>
      <file>entry_points.def</file>
      <line>26</line>
    </frame>
    <frame>
      <ip>0x1091F0</ip>
      <obj>/home/user/app/app</obj>
      <fn>main</fn>
      <dir>/home/user/app</dir>
      <file>v1.c</file>
      <line>9</line>
    </frame>
  </stack>
</error>

<error>
  <unique>0x5</unique>
  <tid>1</tid>
  <kind>Leak_DefinitelyLost</kind>
  <xwhat>
    <text>24 bytes in 1 blocks are definitely lost in loss record 6 of 11</text>
    <leakedbytes>24</leakedbytes>
    <leakedblocks>1</leakedblocks>
  </xwhat>
  <stack>
    <frame>
      <ip>0x48417B4</ip>
      <obj>/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x109220</ip>
      <obj>/home/user/app/app</obj>
      <fn>main</fn>
      <dir>/home/user/app</dir>
      <file>v1.c</file>
      <line>11</line>
    </frame>
  </stack>
</error>

<error>
  <unique>0xa</unique>
  <tid>1</tid>
  <kind>Leak_DefinitelyLost</kind>
  <xwhat>
    <text>65,536 bytes in 1 blocks are definitely lost in loss record 11 of 11</text>
    <leakedbytes>65536</leakedbytes>
    <leakedblocks>1</leakedblocks>
  </xwhat>
  <stack>
    <frame>
      <ip>0x48417B4</ip>
      <obj>/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x48BB38C</ip>
      <obj>/home/user/app/libsieve.so</obj>
      <fn>create_queue</fn>
      <dir>/home/user/sieve</dir>
      <file>leaky_driver.c</file>
      <line>87</line>
    </frame>
    <frame>
      <ip>0x48605A2</ip>
      <obj>/usr/lib/vgcl/libvgcl-track.so</obj>
      <fn>track_clCreateCommandQueue</fn>
      <dir>/usr/src/vgcl/src/tracker</dir>
      <file>entry_points.def</file>
      <line>169</line>
    </frame>
    <frame>
      <ip>0x48663C5</ip>
      <obj>/usr/lib/vgcl/libvgcl-track.so</obj>
      <fn>clCreateCommandQueue</fn>
      <dir>/usr/src/vgcl/src/tracker</dir>
      <file>entry_points.def</file>
      <line>169</line>
    </frame>
    <frame>
      <ip>0x10920E</ip>
      <obj>/home/user/app/app</obj>
      <fn>main</fn>
      <dir>/home/user/app</dir>
      <file>v1.c</file>
      <line>10</line>
    </frame>
  </stack>
</error>

<errorcounts>
</errorcounts>

<suppcounts>
</suppcounts>

</valgrindoutput>

