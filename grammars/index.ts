import { bannerForm } from './banner.js';
import { failureForms } from './failures.js';
import { jobForms } from './jobs.js';
import type { Form } from './kit/form.js';
import { Grammar } from './kit/grammar.js';
import { kubectlForm } from './kubectl.js';
import { modelServerForms } from './model-servers.js';
import { pageForms } from './page.js';
import { prefixes } from './prefixes.js';
import { progressForm } from './progress.js';
import { requestFailureForms } from './request-failures.js';
import { retryForms } from './retries.js';
import { runForms } from './runs.js';
import { serviceForms } from './services.js';
import { statusForm } from './statuses.js';
import { stepForms } from './steps.js';
import { storageForms } from './storage.js';
import { stressForms } from './stress.js';
import { checkExamples, compileUserForms, type UserForm } from './user-forms.js';

export const builtInForms: readonly Form[] = [
  progressForm,
  ...runForms,
  ...jobForms,
  bannerForm,
  ...modelServerForms,
  ...stepForms,
  ...storageForms,
  ...serviceForms,
  ...stressForms,
  ...retryForms,
  ...requestFailureForms,
  kubectlForm,
  statusForm,
  ...pageForms,
  ...failureForms,
];

/** A user's forms are tried before the built-in ones of their precedence, so that they can be more exact. */
export function createGrammar(userForms: UserForm[] = []): Grammar {
  const grammar = new Grammar(prefixes, [...compileUserForms(userForms), ...builtInForms]);
  if (userForms.length > 0) checkExamples(grammar, userForms);
  return grammar;
}
