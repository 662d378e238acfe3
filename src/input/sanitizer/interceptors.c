/* SPDX-License-Identifier: MIT */
/*
 * Clang links its runtime into the executable. Without line information, an interceptor there may
 * show only the name of the C library's function, and so does not look like the runtime's.
 */
#include "input/sanitizer/interceptors.h"

#include "util/text.h"

#include <string.h>

/* How deep an interceptor's helpers nest, such as those that check a format or a vector. */
#define DEEPEST_HELPER 2

/*
 * Intercepted functions, less the affixes that is_intercepted() allows. Spaces enclose each name.
 */
static const char intercepted[] =
    " memchr memrchr memcmp memcpy memmem memmove memset bcmp bzero index strcasecmp strcasestr"
    " strcat strchr strchrnul strcmp strcpy strcspn strdup strerror strlcat strlcpy strlen"
    " strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strptime strrchr strspn strstr"
    " strtok strxfrm strtol strtoll strtoimax strtoumax atoi atol atoll wcscat wcsdup wcslen"
    " wcsncat wcsnlen wcsxfrm wcrtomb wctomb wcstombs wcsrtombs wcsnrtombs mbstowcs mbsrtowcs"
    " mbsnrtowcs iconv setlocale textdomain regcomp regerror regexec regfree wordexp"
    " malloc calloc realloc reallocarray free memalign posix_memalign aligned_alloc valloc pvalloc"
    " malloc_usable_size mmap munmap mprotect mincore qsort bsearch tsearch"
    " printf fprintf sprintf snprintf asprintf vprintf vfprintf vsprintf vsnprintf vasprintf"
    " scanf fscanf sscanf vscanf vfscanf vsscanf fopen fdopen freopen fmemopen fopencookie"
    " open_memstream open_wmemstream fclose fflush fread fwrite fgets fputs puts getline getdelim"
    " setbuf setbuffer setlinebuf setvbuf popen pclose tmpnam tempnam overflow underflow uflow"
    " read pread readv preadv write pwrite writev pwritev ioctl prctl ptrace poll ppoll"
    " opendir readdir scandir glob getcwd get_current_dir_name realpath canonicalize_file_name"
    " readlink readlinkat stat lstat xstat lxstat statfs fstatfs statvfs fstatvfs getmntent"
    " getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr ttyname ptsname ctermid"
    " tcgetattr confstr uname sysinfo getloadavg getrandom getentropy getpass capget capset"
    " accept accept4 send sendto sendmsg sendmmsg recv recvfrom recvmsg recvmmsg msgsnd msgrcv"
    " getsockname getsockopt getpeername getaddrinfo getnameinfo getifaddrs gethostbyname"
    " gethostbyname2 gethostbyaddr gethostent getprotoent getprotobyname getprotobynumber"
    " getnetent getnetbyname getnetbyaddr inet_aton inet_ntop inet_pton if_indextoname"
    " if_nametoindex getpwnam getpwuid getpwent fgetpwent setpwent endpwent getgrnam getgrgid"
    " getgrent fgetgrent setgrent endgrent getgroups getgrouplist initgroups getresuid getresgid"
    " time times ftime ctime asctime gmtime localtime mktime clock_gettime clock_settime"
    " clock_getres clock_getcpuclockid getitimer setitimer timerfd_gettime timerfd_settime"
    " wait wait3 wait4 waitid waitpid posix_spawn posix_spawnp shmctl eventfd_read eventfd_write"
    " process_vm_readv process_vm_writev sched_getaffinity sched_getparam sigaction sigaltstack"
    " sigemptyset sigfillset sigpending sigprocmask sigwait sigwaitinfo sigtimedwait swapcontext"
    " sem_init sem_destroy sem_open sem_unlink sem_wait sem_trywait sem_timedwait sem_post"
    " sem_getvalue frexp frexpf frexpl modf modff modfl remquo remquof remquol sincos sincosf"
    " sincosl lgamma lgammaf lgammal rand_r random_r drand48_r lrand48_r dlopen dlclose backtrace"
    " backtrace_symbols cxa_atexit cxa_throw tls_get_addr ";

static const char *after_any(const char *name, const char *const *prefixes)
{
    for (; name && *prefixes; prefixes++)
        if (g_str_has_prefix(name, *prefixes))
            return name + strlen(*prefixes);
    return name;
}

static const char *without_runtimes_prefix(const char *name)
{
    static const char *const prefixes[] = {"__interceptor_trampoline_",
                                           "___interceptor_",
                                           "__interceptor_",
                                           "__asan_",
                                           "__lsan_",
                                           "__sanitizer_",
                                           NULL};

    return after_any(name, prefixes);
}

static bool is_listed(const char *name, size_t length)
{
    g_autofree char *word = g_strdup_printf(" %.*s ", (int)MIN(length, sizeof intercepted), name);

    return !memchr(name, ' ', length) && strstr(intercepted, word);
}

/* glibc has variants of a function, such as __isoc99_sscanf, __sprintf_chk and readdir64_r. */
static bool is_intercepted(const char *name)
{
    static const char *const prefixes[] = {"__isoc99_", "__isoc23_", "__libc_", "__", NULL};
    static const char *const suffixes[] = {"", "_chk", "_l", "_r", "64", "64_r"};

    name = after_any(name, prefixes);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i]) &&
            is_listed(name, strlen(name) - strlen(suffixes[i])))
            return true;
    return false;
}

static bool is_in_library(const struct frame *frame)
{
    const char *name = frame->object ? text_base_name(frame->object) : "";

    return strstr(name, ".so") || strstr(name, ".dylib");
}

static bool is_plain_interceptor(const struct frame *frame)
{
    static const char *const families[] = {"pthread_", "printf_common", "scanf_common",
                                           "MemcmpInterceptorCommon", NULL};

    if (!frame->name || frame->line || is_in_library(frame))
        return false;
    return after_any(frame->name, families) != frame->name || is_intercepted(frame->name);
}

static bool calls_the_program(const char *interceptor)
{
    return g_str_has_prefix(interceptor, "qsort") || strcmp(interceptor, "bsearch") == 0;
}

void interceptors_mark(GPtrArray *frames, bool allocates)
{
    const char *object = NULL; /* object of the nearest outer interceptor */
    unsigned helpers_left = 0;

    for (guint i = frames->len; i-- > 0;) {
        const struct frame *frame = frames->pdata[i];
        const char *name = without_runtimes_prefix(frame->name);
        bool intercepts = name != frame->name || is_plain_interceptor(frame);
        bool helps = helpers_left && !frame->line && frame->object == object;

        if (intercepts) {
            object = frame->object;
            helpers_left = object && !calls_the_program(name) ? DEEPEST_HELPER : 0;
        } else {
            helpers_left = helps ? helpers_left - 1 : 0;
        }
        if (intercepts || helps || (allocates && !i))
            frames->pdata[i] = (void *)frame_intern(
                &(struct frame){.ip = frame->ip, .name = name, .object = SANITIZER_RUNTIME});
    }
}
