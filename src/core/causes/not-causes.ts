// Lines that sound like the cause of a failure, and are not.

/** Errors that only report that another one happened. */
export const WRAPPERS: RegExp[] = [
  /Engine core initialization failed|WorkerProc initialization failed|Engine process failed to start/,
  /EngineDeadError|^RuntimeError: cancelled$|CancelledError|^EOFError$|^SystemExit\b|^KeyboardInterrupt\b/,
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

/** The kubelet repeats a pull's state in these words. Another Event says why the pull failed. */
export const BARE_STATE = /\bError: (?:ErrImagePull|ImagePullBackOff)$|Back-off pulling image "[^"]*"$/;

/** When one of a pod's processes dies, the others lose their connections to it. That says nothing of the network. */
export const LOST_PEER = /\bgloo\b|TCPStore|DistNetworkError|host='(?:127\.0\.0\.1|0\.0\.0\.0|localhost)'/i;

/** The hub's client prints this, and then resumes. */
export const RESUMED = /^Error while downloading from \S+: /;

/** What healthy starts print right before a traceback. */
export const HARMLESS_HEADING =
  /Could not import Flash Attention|Unable to parse tokenizer config|Ignore import error when loading|^--- Logging error/;

export const RETRY = /\b[Rr]etrying\b|\b[Ww]ill retry\b|Trying to resume download/;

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
