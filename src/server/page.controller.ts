import { Controller, Get, Redirect } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';

@ApiExcludeController()
@Controller()
export class PageController {
  @Get()
  @Redirect('api/v1/submissions')
  home(): void {
    // The decorator answers.
  }
}
