// Makes npm packages of the programs that GoReleaser left in ./dist: one for
// each system, and the launcher that depends on them. It publishes nothing.
import {execFileSync} from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const read = name => JSON.parse(fs.readFileSync(path.join("dist", name), "utf8"));
const {version} = read("metadata.json");

function pack(manifest, files) {
  const folder = fs.mkdtempSync(path.join("dist", "npm-"));
  fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify({...manifest, version}, null, 2) + "\n");
  for (const file of files) fs.copyFileSync(file, path.join(folder, path.basename(file)));
  execFileSync("npm", ["pack", "--loglevel=error", "--pack-destination", path.resolve("dist")], {cwd: folder, stdio: "inherit"});
  fs.rmSync(folder, {recursive: true});
}

const optionalDependencies = {};
for (const program of read("artifacts.json").filter(artifact => artifact.type === "Binary")) {
  const os = {windows: "win32"}[program.goos] ?? program.goos, cpu = {amd64: "x64"}[program.goarch] ?? program.goarch;
  const name = `@mcpbench/${os}-${cpu}`;
  pack({name, description: `The mcpbench program for ${os} on ${cpu}.`, os: [os], cpu: [cpu], preferUnplugged: true}, [program.path]);
  optionalDependencies[name] = version;
}
pack({
  name: "mcpbench", description: "A test bench for the MCP setups of AI agents.",
  bin: {mcpbench: "launcher.cjs"}, engines: {node: ">=18"}, optionalDependencies,
}, [path.join(import.meta.dirname, "launcher.cjs"), path.join(import.meta.dirname, "../../README.md")]);
