import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from './processes.js';

/** A certificate for 127.0.0.1 that is its own CA. */
export function selfSigned() {
  const folder = temporaryFolder();
  const [keyFile, caFile] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', keyFile, '-out', caFile], { stdio: 'ignore' });
  return { tls: { key: readFileSync(keyFile), cert: readFileSync(caFile) }, caFile };
}
