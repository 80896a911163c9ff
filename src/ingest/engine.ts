import { createGrammar } from '../../grammars/index.js';
import type { Grammar } from '../../grammars/kit/grammar.js';
import { FormError } from '../../grammars/user-forms.js';
import type { LoadedSettings } from '../app/settings/load.js';
import { StagewatchError } from '../core/model/errors.js';
import { RecurringLines } from '../core/parse/recurring-lines.js';
import type { Engine } from '../core/read/stream-reader.js';

export function createEngine(settings: LoadedSettings): Engine {
  return {
    grammar: new RecurringLines(grammarOf(settings)),
    settings: {
      stageTimeLimitMs: settings.stage_time_limit_s * 1000,
      requestTimeoutMs: settings.request_timeout_s * 1000,
      stageOrder: settings.stage_order,
    },
  };
}

export function grammarOf(settings: LoadedSettings): Grammar {
  try {
    return createGrammar(settings.forms);
  } catch (error) {
    if (!(error instanceof FormError)) throw error;
    throw new StagewatchError('bad_input', `${settings.placeOf('forms', ...error.path)}: ${error.message}.`);
  }
}
