// Rewrites the files in dashboards/ that people import.
import { writeFileSync } from 'node:fs';
import { shippedFiles } from '../dashboards/index.js';

for (const [path, text] of Object.entries(shippedFiles())) writeFileSync(path, text);
