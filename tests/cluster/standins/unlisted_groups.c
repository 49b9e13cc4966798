// SPDX-License-Identifier: GPL-2.0-or-later
// A directory that answers for a name but lists nothing, as SSSD does by default.
#include <grp.h>
#include <pwd.h>
#include <stddef.h>

struct passwd* getpwent(void) {
    return NULL;
}
struct group* getgrent(void) {
    return NULL;
}
