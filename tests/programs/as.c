// SPDX-License-Identifier: GPL-2.0
/* as UID COMMAND...: run it as that user, in this same process. */
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	uid_t id = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;

	if (argc > 2 && !setgroups(0, NULL) && !setresgid(id, id, id) && !setresuid(id, id, id))
		execvp(argv[2], argv + 2);
	perror("as");
	return 126;
}
