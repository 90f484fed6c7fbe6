// Lets sshd check the sandbox's own password, so that no account of the machine is read or changed.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pwd.h>
#include <shadow.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct spwd *getspnam(const char *name) {
    static struct spwd entry = {.sp_lstchg = -1, .sp_min = -1, .sp_max = -1, .sp_inact = -1, .sp_expire = -1};
    entry.sp_namp = (char *)name;
    entry.sp_pwdp = getenv("SANDBOX_PASSWORD_HASH");
    return &entry;
}

// Run by root, sshd wants an unprivileged user of its own.
struct passwd *getpwnam(const char *name) {
    struct passwd *(*real)(const char *) = dlsym(RTLD_NEXT, "getpwnam");
    return real(strcmp(name, "sshd") ? name : "nobody");
}

// It also wants /var/empty, which only an installed sshd has.
static const char *moved(const char *path) { return strcmp(path, "/var/empty") ? path : getenv("SANDBOX_EMPTY"); }

int stat(const char *path, struct stat *found) { return fstatat(AT_FDCWD, moved(path), found, 0); }

int __xstat(int, const char *path, struct stat *found) { return stat(path, found); }

int chroot(const char *path) {
    int (*real)(const char *) = dlsym(RTLD_NEXT, "chroot");
    return real(moved(path));
}
