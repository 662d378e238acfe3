/* SPDX-License-Identifier: MIT */
/*
 * Replaces the C library's functions that start a program. None goes through another's exported
 * symbol, so each has to be replaced.
 */
#include "tracker/attach/announce.h"
#include "tracker/attach/children.h"
#include "tracker/attach/dlsym.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EACH_REPLACED(f) \
    f(execve) f(execvpe) f(fexecve) f(posix_spawn) f(posix_spawnp) f(system) f(popen)

#define DECLARE(name) static __typeof__(&(name)) real_##name;
EACH_REPLACED(DECLARE)

/* Looks the functions up ahead of time, since dlsym() is not safe after vfork(). */
__attribute__((constructor)) static void find_real_functions(void)
{
#define FIND(name) real_##name = (__typeof__(&(name)))dlsym_next(#name);
    EACH_REPLACED(FIND)
}

#define REAL(name) (real_##name ? real_##name : (find_real_functions(), real_##name))

/* Declares space on the stack, and points the variable at a copy for the child if one is needed. */
#define MEND_ENVIRONMENT(environment)          \
    size_t words = children_room(environment); \
    char *room[words + 1];                     \
    (environment) = words ? children_environment(environment, room) : (environment)

#define MEND_COMMAND(command)                     \
    size_t size = children_command_size(command); \
    char room[size + 1];                          \
    (command) = size ? children_command(command, room) : (command)

static int start_by_path(const char *path, char *const *argv, char *const *envp)
{
    MEND_ENVIRONMENT(envp);
    announce_exec(path);
    return REAL(execve)(path, argv, envp);
}

static int start_by_name(const char *file, char *const *argv, char *const *envp)
{
    MEND_ENVIRONMENT(envp);
    announce_exec(file);
    return REAL(execvpe)(file, argv, envp);
}

static int start_with_list(__typeof__(&start_by_path) start, const char *file, const char *first,
                           va_list rest, bool has_environment)
{
    size_t count = 1;
    va_list copy;

    va_copy(copy, rest);
    for (const char *argument = first; argument; argument = va_arg(copy, char *))
        count++;
    va_end(copy);

    char *argv[count];
    argv[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(rest, char *);
    return start(file, argv, has_environment ? va_arg(rest, char **) : environ);
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
    return start_by_path(path, argv, envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
    return start_by_path(path, argv, environ);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return start_by_name(file, argv, envp);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
    return start_by_name(file, argv, environ);
}

#define WITH_LIST(name, start, has_environment)                                \
    EXPORTED int name(const char *file, const char *arg, ...)                  \
    {                                                                          \
        va_list rest;                                                          \
        va_start(rest, arg);                                                   \
        int result = start_with_list(start, file, arg, rest, has_environment); \
        va_end(rest);                                                          \
        return result;                                                         \
    }
WITH_LIST(execl, start_by_path, false)
WITH_LIST(execle, start_by_path, true)
WITH_LIST(execlp, start_by_name, false)

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
    MEND_ENVIRONMENT(envp);
    announce_exec_at(fd, "");
    return REAL(fexecve)(fd, argv, envp);
}

/* Old C libraries lack execveat(), so this makes the system call directly. */
EXPORTED int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    MEND_ENVIRONMENT(envp);
    announce_exec_at(fd, path);
    return (int)syscall(SYS_execveat, fd, path, argv, envp, flags);
}

static int after_spawn(int failure, const pid_t *child, pid_t *wanted, const char *file)
{
    if (failure)
        return failure;
    if (wanted)
        *wanted = *child;
    announce_spawn(*child, file);
    return 0;
}

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const argv[],
                         char *const envp[])
{
    MEND_ENVIRONMENT(envp);
    pid_t child = 0;
    return after_spawn(REAL(posix_spawn)(&child, path, actions, attributes, argv, envp), &child,
                       pid, path);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const argv[],
                          char *const envp[])
{
    MEND_ENVIRONMENT(envp);
    pid_t child = 0;
    return after_spawn(REAL(posix_spawnp)(&child, file, actions, attributes, argv, envp), &child,
                       pid, file);
}

EXPORTED int system(const char *command)
{
    MEND_COMMAND(command);
    return REAL(system)(command);
}

EXPORTED FILE *popen(const char *command, const char *modes)
{
    MEND_COMMAND(command);
    return REAL(popen)(command, modes);
}
