// SPDX-License-Identifier: GPL-2.0
/* The demo's bug: a name too long for its buffer takes the return address. */
#include <stdio.h>
#include <string.h>

static void copy_name(char *to, const char *from)
{
	while (*from != '\n')
		*to++ = *from++;
}

static int is_admin(const char *name)
{
	return name[0] == '!';
}

static int parse_header(const char *line)
{
	char name[16] = "";

	copy_name(name, line + strlen("User: "));
	return is_admin(name);
}

static void handle_request(const char *request)
{
	puts(parse_header(request) ? "welcome" : "denied");
}

int main(void)
{
	char request[256] = "User: ";

	memset(request + strlen(request), 'A', 100);
	request[strlen(request)] = '\n';
	handle_request(request);
	return 0;
}
