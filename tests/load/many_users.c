// SPDX-License-Identifier: GPL-2.0-or-later
// A user directory for nsswitch.conf that knows u0, u1, ... by arithmetic. /etc/passwd is read from
// the top for each look-up, which at 100,000 users would keep Slurm busy for hours.
#include <errno.h>
#include <nss.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

enum { first_uid = 1000000, user_count = 1000000, longest_name = 16 };

enum nss_status _nss_many_getpwuid_r(uid_t uid, struct passwd* user, char* buffer, size_t size,
                                     int* error) {
    if (uid < first_uid || uid >= first_uid + user_count) return NSS_STATUS_NOTFOUND;
    if (size < longest_name) {
        *error = ERANGE;
        return NSS_STATUS_TRYAGAIN;
    }
    snprintf(buffer, size, "u%u", uid - first_uid);
    *user = (struct passwd){buffer, "x", uid, uid, "", "/", "/bin/false"};
    return NSS_STATUS_SUCCESS;
}

enum nss_status _nss_many_getpwnam_r(const char* name, struct passwd* user, char* buffer,
                                     size_t size, int* error) {
    char* end = NULL;
    if (name[0] != 'u') return NSS_STATUS_NOTFOUND;
    const unsigned long number = strtoul(name + 1, &end, 10);
    if (end == name + 1 || *end != '\0' || number >= user_count) return NSS_STATUS_NOTFOUND;
    return _nss_many_getpwuid_r(first_uid + number, user, buffer, size, error);
}
