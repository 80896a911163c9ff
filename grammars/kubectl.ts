import { Lexer } from 'chevrotain';
import type { Json, JsonObject } from '../src/core/model/json.js';
import type { Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { token } from './kit/tokens.js';

const Kubectl = token('Kubectl', /kubectl +(?=[a-z-])/, { push_mode: 'kubectl', startsWith: 'k' });
// The remote command is read as words too, so its quotes are only spacing.
const Spacing = token('ShellSpacing', /[\s'"]+/, { group: Lexer.SKIPPED });
const Remote = token('RemoteCommand', /--(?= )/, { startsWith: '-' });
const Switch = token('ShellSwitch', /-(?:it|ti|i|t)(?=\s)/, { group: Lexer.SKIPPED, startsWith: '-' });
const Flag = token('ShellFlag', /--?[a-z][\w-]*=?/i, { startsWith: '-' });
const Word = token('ShellWord', /[^\s'"]+/);

interface Arguments {
  words: string[];
  flags: [string, string | undefined][];
}

function flagValue(text: string | undefined): Json {
  if (text === undefined) return true;
  if (!/^\d+(?:\.\d+)?(?:,\d+(?:\.\d+)?)*$/.test(text)) return text;
  return text.includes(',') ? text.split(',').map(Number) : Number(text);
}

function flagsOf(flags: Arguments['flags']): JsonObject {
  return Object.fromEntries(flags.map(([name, text]) => [name.replace(/^-+|=$/g, ''), flagValue(text)]));
}

function command(own: Arguments, remote: Arguments): Statement {
  const [verb = '', ...targets] = own.words;
  const copied = targets
    .map((target) => /^(?:([^/:]+)\/)?([^/:]+):/.exec(target))
    .find((match) => match !== null);
  const namespace = own.flags.find(([name]) => /^(?:-n|--namespace=?)$/.test(name))?.[1];
  return {
    kind: 'kubectl',
    verb,
    pod: (verb === 'exec' ? targets[0] : copied?.[2]) ?? null,
    namespace: namespace ?? copied?.[1] ?? null,
    flags: flagsOf(own.flags),
    remote_flags: flagsOf(remote.flags.filter(([name]) => name.startsWith('--'))),
  };
}

/** kubectl: 'kubectl' (word | flag word? | '--')* */
export const kubectlForm: Form = {
  name: 'kubectl',
  syntax: 'kubectl {verb} {arguments} <-- {remote command}|>',
  precedence: 'normal',
  head: Kubectl,
  modes: { kubectl: [Spacing, Remote, Switch, Flag, Word] },
  rule: ($) => {
    const own: Arguments = { words: [], flags: [] };
    const remote: Arguments = { words: [], flags: [] };
    let current = own;
    $.CONSUME(Kubectl);
    $.MANY(() => {
      $.OR([
        { ALT: () => current.words.push($.CONSUME(Word).image) },
        { ALT: () => current.flags.push([$.CONSUME(Flag).image, $.OPTION(() => $.CONSUME2(Word).image)]) },
        {
          ALT: () => {
            $.CONSUME(Remote);
            current = remote;
          },
        },
      ]);
    });
    return $.ACTION(() => command(own, remote));
  },
  examples: {
    'kubectl cp /code/scripts models/otter-7f9c:/code/profiler --namespace models': {
      kind: 'kubectl',
      verb: 'cp',
      pod: 'otter-7f9c',
      namespace: 'models',
      flags: { namespace: 'models' },
      remote_flags: {},
    },
    "kubectl exec -it otter-7f9c -n models -- sh -c 'cd /p && python run.py --batches 1,5 --samples=200 --quiet'":
      {
        kind: 'kubectl',
        verb: 'exec',
        pod: 'otter-7f9c',
        namespace: 'models',
        flags: { n: 'models' },
        remote_flags: { batches: [1, 5], samples: 200, quiet: true },
      },
  },
  nearMisses: ['kubectl'],
};
