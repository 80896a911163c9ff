import { applyDecorators } from '@nestjs/common';
import { ApiBearerAuth, ApiOperation, ApiResponse } from '@nestjs/swagger';
import type * as z from 'zod';
import { errorSchema } from './schemas.js';

/** A route's summary, for the OpenAPI document. */
export function Summary(summary: string): MethodDecorator {
  return (target, name, descriptor) => {
    // Swagger looks for a method's parameters in metadata that only tsc emits. Their types come from their schemas.
    const { length } = descriptor.value as () => unknown;
    Reflect.defineMetadata('design:paramtypes', Array<unknown>(length).fill(Object), target, name);
    ApiOperation({ summary })(target, name, descriptor);
  };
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

/** A route's summary and its usual answer, for the OpenAPI document. */
export function Answers(
  summary: string,
  standardSchema: z.ZodType,
  description: string,
  status: number = 200,
): MethodDecorator {
  return applyDecorators(Summary(summary), ApiResponse({ status, description, standardSchema }));
}
