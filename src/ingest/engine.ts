import { createGrammar } from '../../grammars/index.js';
import type { Grammar } from '../../grammars/kit/grammar.js';
import { FormError } from '../../grammars/user-forms.js';
import { StagewatchError } from '../core/model/errors.js';
import type { PodNaming } from '../core/model/pods.js';
import { SECOND } from '../core/model/units.js';
import { RecurringLines } from '../core/parse/recurring-lines.js';
import { useOwnPatterns } from '../core/parse/secrets.js';
import type { Engine } from '../core/read/stream-reader.js';
import type { SettingPlaces } from '../runtime/setting-types.js';
import type { IngestSettings } from './settings.js';
import { causeRowOf } from './user-causes.js';

export function createEngine(settings: IngestSettings & SettingPlaces): Engine {
  useOwnPatterns(settings.mask_patterns);
  return {
    grammar: new RecurringLines(grammarOf(settings)),
    naming: podNaming(settings),
    causes: settings.causes.map(causeRowOf),
    settings: {
      stageTimeLimitMs: settings.stage_time_limit_s * SECOND,
      requestTimeoutMs: settings.request_timeout_s * SECOND,
      stageOrder: settings.stage_order,
      runs: settings.runs,
    },
  };
}

export function podNaming(settings: IngestSettings): PodNaming {
  return { submissionLabel: settings.submission_label, metadataLabels: settings.metadata_labels };
}

export function grammarOf(settings: IngestSettings & SettingPlaces): Grammar {
  try {
    return createGrammar(settings.forms);
  } catch (error) {
    if (!(error instanceof FormError)) throw error;
    throw new StagewatchError('bad_input', `${settings.placeOf('forms', ...error.path)}: ${error.message}.`);
  }
}
