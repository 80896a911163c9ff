#!/usr/bin/env node
// Kept apart from the bundle, in syntax that any Node can read, so that an old one gets a clear line.
const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error('stagewatch: Node ' + process.versions.node + ' is too old. Install Node 20.19 or later.');
  process.exit(2);
}
import('node:module').then(function (module) {
  // From Node 22, compiled code is kept between runs.
  if (module.enableCompileCache) module.enableCompileCache();
  return import('../dist/main.js');
});
