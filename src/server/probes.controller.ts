import { Controller } from '@nestjs/common';
import type { Service } from '../usecases/service.js';
import { InjectService } from './decorators.js';

@Controller('api/v1')
export class ProbesController {
  constructor(@InjectService() readonly service: Service) {}
}
