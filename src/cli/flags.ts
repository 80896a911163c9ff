import { type Command, Option } from 'commander';
import { DIMENSIONS, FILTER_DIMENSIONS } from '../core/model/dimensions.js';

/** Commander's options, by their camel-case names. Settings and queries check the values. */
export type Flags = Record<string, string | boolean | undefined>;

export function withConfig(command: Command): Command {
  return command.option('--config <file>', 'a YAML file of settings');
}

export function withStore(command: Command): Command {
  return withConfig(command.optionsGroup('Store:'))
    .option('--data-dir <dir>', 'the folder of the embedded store and the journal (default: .stagewatch)')
    .option('--elasticsearch <url>', 'use Elasticsearch or OpenSearch in place of the embedded store')
    .option('--elasticsearch-ca-file <file>', "the CA that signed the server's certificate")
    .option('--index-prefix <prefix>', "the start of every index's name (default: stagewatch)")
    .optionsGroup('Options:');
}

export function withFilters(command: Command): Command {
  return command
    .optionsGroup('Filters:')
    .option('--since <time>', 'from a date, a time, or an age such as 12h or 7d')
    .option('--until <time>', 'up to, and not including')
    .option('--developer <name>', 'of this developer')
    .option('--model <text>', "whose model's repository has this in its name")
    .option('--status <status>', 'whose latest status is this, such as deployed or failed')
    .option('--stage <name>', 'with or of this stage')
    .optionsGroup('Options:');
}

export function withDimensions(command: Command): Command {
  command.optionsGroup('Filters:');
  for (const name of FILTER_DIMENSIONS)
    command.option(
      `--${name.replaceAll('_', '-')} <value>`,
      DIMENSIONS[name].filter?.replace(/^./, (first) => first.toLowerCase()),
    );
  return command.optionsGroup('Options:');
}

export function withLimit(command: Command): Command {
  return command
    .addOption(new Option('--limit <n>', 'at most this many').conflicts('all'))
    .option('--all', 'all of them');
}

export function withJson(command: Command, what: string): Command {
  return command.option('--json', `print ${what}`);
}

export function withCsv(command: Command): Command {
  return command.addOption(new Option('--csv', 'print CSV').conflicts('json'));
}

export function withAddress(command: Command): Command {
  return command
    .option('--host <address>', 'listen on this address (default: 127.0.0.1)')
    .option('--port <n>', 'listen on this port (default: 7420)')
    .option('--allow-unauthenticated', 'listen beyond loopback without a token');
}

export function withPods(command: Command): Command {
  return command
    .option('--namespace <namespace>', 'follow the pods of this namespace')
    .option('--selector <selector>', 'follow only the pods that match this label selector')
    .option(
      '--follow-predictors',
      'also follow the predictors that the selector leaves out: their start, then errors',
    );
}

export function withIndex(command: Command): Command {
  return command
    .optionsGroup("A collector's index:")
    .option('--from-index <pattern>', "read the logs in these indices, such as 'filebeat-*'")
    .option('--from-elasticsearch <url>', "their cluster, if it is not the store's")
    .option('--from-filter <query>', 'only the documents that match, such as kubernetes.namespace:models');
}

export function withNotifiers(command: Command): Command {
  return command
    .option('--alert-webhook <url>', 'post each alert to this address')
    .option('--alert-slack <url>', 'send alerts to this Slack incoming webhook')
    .option('--alert-alertmanager <url>', 'send alerts to this Alertmanager');
}
