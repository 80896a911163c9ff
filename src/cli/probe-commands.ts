import { type Command, Option } from 'commander';
import { PROTOCOLS } from '../core/model/measurements.js';
import { withJson, withStore } from './flags.js';
import type { ProbeFlags } from './probe-flags.js';

/** The pipeline's profiler spells these with underscores. */
const PIPELINE_SPELLINGS = ['best_of_n <n>', 'input_tokens <n>', 'output_tokens <n>'];

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function withEndpoint(command: Command, spellings: string[]): Command {
  for (const spelling of spellings) command.addOption(new Option(`--${spelling}`).hideHelp());
  return withStore(
    command
      .argument('<url>', 'the inference endpoint')
      .option('--submission <id>', 'put the result on its timeline, and use its parameters and formatter')
      .optionsGroup('Requests:')
      .option('--protocol <name>', `${PROTOCOLS.join(', ')} (default: by the URL's path)`)
      .option('--model <name>', 'the model to ask for')
      .option('--stream', 'stream replies, and measure the time to the first token and for each')
      .option('-H, --header <header>', '"Name: value"; give it once for each', repeated)
      .option('--ca-file <file>', "the CA that signed the endpoint's certificate")
      .option('--body-template <json>', 'a body with {{prompt}} in it, or the file that holds one')
      .option('--reply-path <path>', 'where a healthy reply has its text, such as predictions.0.text')
      .option('--prompts <file>', 'one prompt a line, as text or JSON, in place of synthetic ones')
      .option('--input-tokens <n>', 'the length of a synthetic prompt (default: 256)')
      .option('--output-tokens <n>', 'the length of a reply (default: 64)')
      .option('--best-of-n <n>', 'choices in each reply (default: 1)')
      .option('--ignore-eos', 'ask for replies of full length (default: only in a profile)')
      .option('--no-ignore-eos', 'leave that field out, for a server that refuses it')
      .option('--wait <seconds>', 'wait this long for a first healthy reply')
      .option('--warmup <n>', 'requests to send first, and not to measure')
      .optionsGroup('GPU:')
      .option('--gpu <source>', "nvidia-smi, or a DCGM exporter's address")
      .option(
        '--gpu-match <label=value>',
        'only the GPUs with this label, such as gpu=0 or pod=otter-*',
        repeated,
      ),
  );
}

export function addProbeCommands(program: Command): void {
  program.commandsGroup('Measuring:');
  const stress = program
    .command('stress')
    .description('check an inference endpoint, as the pipeline does or harder')
    .option('--requests <n>', 'how many to send (default: 5)')
    .option('--concurrency <n>', 'how many may be in flight (default: 1, or 1000 with --rate)')
    .option('--rate <n>', 'send this many a second, whether or not replies keep up')
    .option('--poisson', 'send at random moments, at that rate')
    .option('--duration <seconds>', 'send for this long')
    .option('--timeout <seconds>', 'for each request (default: 20)')
    .option('--max-failures <n>', 'fail with more failed requests than this count or percentage (default: 0)')
    .option('--max-latency <seconds>', 'fail if the percentile is above this')
    .option('--percentile <n>', 'that percentile (default: 95)');
  withEndpoint(withJson(stress, 'the stress check as JSON'), PIPELINE_SPELLINGS).action(
    async (url: string, flags: ProbeFlags) => (await import('./commands/stress.js')).stress(url, flags),
  );

  const profile = program
    .command('profile')
    .description("measure an endpoint's throughput and latency by batch size")
    .option('--batches <list>', 'the batch sizes (default: 1,2,4,8,16)')
    .option('--samples <n>', 'requests for each, and at least three times its size (default: 200)')
    .option(
      '--auto-batch [n]',
      'search for the budget between the least and the greatest batch size, with up to n full levels (default: 5)',
    )
    .option('--budget <seconds>', 'the latency at which to give the throughput (default: 3.7)')
    .option('--timeout <seconds>', 'for each request (default: 120)')
    .option('--max-failures <n>', 'fail with more failed requests than this count or percentage')
    .option('--baseline <id>', "fail if it is worse than this profile, or this submission's")
    .option('--tolerance <percent>', 'a smaller rise in latency is no regression (default: 5)')
    .option('--summary <file>', 'write the profile there as JSON');
  withEndpoint(withJson(profile, 'the profile as JSON'), [...PIPELINE_SPELLINGS, 'auto_batch [n]']).action(
    async (url: string, flags: ProbeFlags) => (await import('./commands/profile.js')).profile(url, flags),
  );
}
