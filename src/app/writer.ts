import { HttpException } from '@nestjs/common';
import type { Service, Writer } from './parts.js';

export function writerOf({ writer }: Service): Writer {
  if (writer === null) throw new HttpException('This replica is read-only. Send it to a writer.', 405);
  return writer;
}
