// SPDX-License-Identifier: GPL-2.0
// Aborts from two calls deep in JavaScript.
function checkQuota(used) {
	if (used > 200)
		process.abort();
	return used + 1;
}

function takeRequests() {
	for (let used = 0; ; )
		used = checkQuota(used);
}

takeRequests();
