import { applyDecorators, Inject } from '@nestjs/common';
import { ApiBearerAuth, ApiResponse } from '@nestjs/swagger';
import { errorSchema } from '../query/schemas.js';

export const SERVICE = Symbol('the use cases');

export const InjectService = (): ParameterDecorator => Inject(SERVICE);

/** Swagger looks for a method's parameters in metadata that only tsc emits. Their types come from their schemas. */
export function Parameters(count: number): MethodDecorator {
  return Reflect.metadata('design:paramtypes', Array<unknown>(count).fill(Object));
}

/** What every route under a token may answer. */
export function ApiFaults(): ClassDecorator {
  return applyDecorators(
    ApiBearerAuth(),
    ApiResponse({
      status: 400,
      description: 'A parameter or the body is wrong',
      standardSchema: errorSchema,
    }),
    ApiResponse({ status: 401, description: 'The token is missing or wrong', standardSchema: errorSchema }),
    ApiResponse({
      status: 503,
      description: 'The store is away or the journal is full; see Retry-After',
      standardSchema: errorSchema,
    }),
  );
}
