// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdio.h>

#include "sysfile.h"

bool sysfile_line(const char *path, char *line, size_t size)
{
	FILE *file = fopen(path, "re");
	bool found = file && fgets(line, (int)size, file);

	line[found ? strcspn(line, "\n") : 0] = '\0';
	if (file)
		fclose(file);
	return found;
}

long sysfile_number(const char *path, int base, long fallback)
{
	char line[64], *end;
	long number;

	sysfile_line(path, line, sizeof(line));
	number = strtol(line, &end, base);
	return end == line ? fallback : number;
}

bool sysfile_matches(const char *path, const char *pattern)
{
	FILE *file = fopen(path, "re");
	bool found = false;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return false;
	while (!found && getline(&line, &size, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		found = !fnmatch(pattern, line, 0);
	}
	free(line);
	fclose(file);
	return found;
}
