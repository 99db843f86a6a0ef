// SPDX-License-Identifier: GPL-2.0
/* crashes SCENE: die in one of many ways, for the report to explain. */
#include <stdio.h>
#include <string.h>

#include "crashes.h"

static int *volatile nowhere;

void crash_here(void)
{
	*nowhere = 1; /* the fault */
}

void do_nothing(void)
{
	STAY();
}

int main(int argc, char **argv)
{
	const struct scene *const lists[] = { guilty_scenes, innocent_scenes, code_scenes,
					      story_scenes,  lock_scenes,     NULL };

	for (const struct scene *const *list = lists; *list && argc == 2; list++)
		for (const struct scene *scene = *list; scene->name; scene++)
			if (!strcmp(scene->name, argv[1]))
				scene->play();
	fputs("no such scene, or it did not crash\n", stderr);
	return 1;
}
