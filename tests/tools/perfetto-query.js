// SPDX-License-Identifier: GPL-2.0
//
// node perfetto-query.js UI-DIR TRACE SQL...: load a trace with Perfetto's trace
// processor, as its UI's web worker holds it, and print each query's rows.
// A query must select one column, of text.
'use strict';
const fs = require('fs');
const [directory, trace, ...queries] = process.argv.slice(2);

// From protos/perfetto/trace_processor/trace_processor.proto.
const APPEND = 1, FINALIZE = 2, QUERY = 3;
const APPEND_DATA = 101, QUERY_ARGS = 103, APPEND_RESULT = 201, QUERY_RESULT = 203;

function varint(number) {
	return number < 128 ? [number] : [number & 127 | 128, ...varint(number >>> 7)];
}

function field(number, data) {
	return Buffer.concat([Buffer.from([...varint(number << 3 | 2), ...varint(data.length)]), data]);
}

// The values of all fields with that number, in a message of varints and lengths.
function values(message, wanted) {
	const found = [];
	let at = 0;
	const next = () => message[at] < 128 ? message[at++] : message[at++] - 128 + 128 * next();

	while (at < message.length) {
		const tag = next();
		let value = next();

		if (tag % 8 == 2)
			value = message.subarray(at, at += value);
		if (tag >> 3 == wanted)
			found.push(value);
	}
	return found;
}

function fail(errors) {
	for (const error of errors.filter(text => text.length)) {
		console.error(String(error));
		process.exit(1);
	}
}

function converse() {
	let replies, sequence = 0;
	const port = { postMessage: data => replies.push(Buffer.from(data)) };
	const ask = (method, ...fields) => {
		replies = [];
		port.onmessage({ data: field(1, Buffer.concat([
			Buffer.from([1 << 3, ...varint(sequence++), 2 << 3, method]), ...fields])) });
		return values(Buffer.concat(replies), 1);
	};

	self.onmessage({ data: port });
	for (const reply of ask(APPEND, field(APPEND_DATA, fs.readFileSync(trace))))
		fail(values(reply, APPEND_RESULT).flatMap(result => values(result, 2)));
	ask(FINALIZE);
	for (const query of queries) {
		const results = ask(QUERY, field(QUERY_ARGS, field(1, Buffer.from(query))))
			.flatMap(reply => values(reply, QUERY_RESULT));

		fail(results.flatMap(result => values(result, 2)));
		for (const text of results.flatMap(result => values(result, 3))
			.flatMap(batch => values(batch, 5)))
			process.stdout.write(String(text).replaceAll('\0', '\n'));
	}
}

// What a web worker would find around it.  It is ready once its promises have run.
globalThis.self = { location: { href: '' } };
globalThis.importScripts = () => {};
globalThis.XMLHttpRequest = class {
	open(method, name) { this.response = fs.readFileSync(`${directory}/${name}`); }
	send() {}
};
require('vm').runInThisContext(fs.readFileSync(`${directory}/engine_bundle.js`, 'utf8'));
setImmediate(converse);
