#!/usr/bin/env node
// Runs the mcpbench program from the package that npm chose for this system.
"use strict";
const {spawn} = require("node:child_process");

const system = `${process.platform}-${process.arch}`;
let program;
try {
  program = require.resolve(`@mcpbench/${system}/mcpbench${process.platform === "win32" ? ".exe" : ""}`);
} catch {
  console.error(`mcpbench: the package @mcpbench/${system} is not installed`);
  console.error("  hint: install mcpbench without --omit=optional. It is built for Linux, macOS and Windows, on x64 and arm64");
  process.exit(2);
}
const args = process.argv.slice(2);

// A host signals the process that it started, so where Node.js can, the program takes its place.
if (process.execve && process.platform !== "win32") process.execve(program, [program, ...args], process.env);

const child = spawn(program, args, {stdio: "inherit"});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  // Windows gives Ctrl-C to both, and there a forwarded signal would kill.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", error => {
  console.error(`mcpbench: ${error.message}`);
  process.exit(2);
});
child.on("exit", (status, signal) => process.exit(status ?? 128 + require("node:os").constants.signals[signal]));
