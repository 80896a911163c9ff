// Lines that sound like the cause of a failure, and are not.

/** Errors that only report that another one happened. */
export const WRAPPERS: RegExp[] = [
  /Engine core initialization failed|WorkerProc initialization failed|Engine process failed to start/,
  /EngineDeadError|Engine is already dead|^RuntimeError: cancelled$|CancelledError|^EOFError$|^SystemExit\b|^KeyboardInterrupt\b/,
  /(?:EngineCore|WorkerProc) (?:failed to start|hit an exception|encountered)|Error executing method/,
  /output_handler failed|Engine background task failed|Background loop (?:has errored|is stopped)/,
  /The actor died unexpectedly|A worker died or was killed|Received sigquit from|ChildFailedError/,
  /^Error: (?:ShardCannotStart|ShardFailed|WebserverFailed|DownloadError)\b|^Shard \d+ (?:failed to start|crashed)/,
  /Webserver Crashed|Shard complete standard error output|Server error: transport error/,
  /^Error when initializing model|^Download encountered an error:?$|^Method \w+ encountered an error/,
  /Executor failed\.$|Worker failed with error|failed to be inspected\. Please check the logs|died during startup/,
  /Application startup failed|Exception in ASGI application|returned non-zero exit status \d/,
  /Back-off restarting failed container|CrashLoopBackOff|BackoffLimitExceeded|exit code \d+\)?\.?$/,
];

/** These have a cause, but mostly follow an error that says more: a pull's state, or a rank that waited for another. */
export const SECONDARY_ERRORS: RegExp[] = [
  /\bError: (?:ErrImagePull|ImagePullBackOff)$|Back-off pulling image "[^"]*"$/,
  /remote process exited|ncclRemoteError|Watchdog caught collective operation timeout|NCCL communicator was aborted/,
];

/** When one of a pod's processes dies, the others lose their connections to it. That says nothing of the network. */
export const LOST_PEER = /\bgloo\b|TCPStore|DistNetworkError|host='(?:127\.0\.0\.1|0\.0\.0\.0|localhost)'/i;

/** The program goes on after these. The hub's client prints the first, and then resumes. */
export const RESUMED =
  /^Error while downloading from \S+: |[;,.] (?:continuing|proceeding|skipping|ignoring)\b|\bnon-?fatal\b/i;

/** What healthy starts print right before a traceback. */
export const HARMLESS_HEADING =
  /Could not import Flash Attention|Unable to parse tokenizer config|Ignore import error when loading|^--- Logging error/;

/** A traceback belongs to the warning before it only if that warning has one of these words. */
export const ANNOUNCES_TRACEBACK = /error|fail|exception|unable|c(?:an|ould) ?n[o']t|skip|ignor|:$/i;

/** Another try is to come. "After retrying" and "not retrying" say the opposite. */
export const RETRY =
  /(?<!\b(?:[Aa]fter|[Nn]ot|[Ss]top|[Ss]topped|despite|up) )\b[Rr]etrying\b|\b[Ww]ill retry\b|Trying to resume download/;

/** Lines that sound like errors, and that healthy starts print too. */
export const HARMLESS: RegExp[] = [
  /Error retrieving safetensors|No available shared memory broadcast block found/,
  /[Ff]alling back to|using the default|^Ignored error|: ignored\.$|[Ww]ill ignore error|Failed to import Triton kernels/,
  /Python is likely shutting down|aggressive probe error|Cannot use FA version/,
  /Unable to register cu\w+ factory|pip's dependency resolver does not currently/,
  /Runtime error during autotuning|^(?:\[[\d/]+\] )?(?:No valid triton configs|Ignoring this choice)/,
  HARMLESS_HEADING,
  RETRY,
];
