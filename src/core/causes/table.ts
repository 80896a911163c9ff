import type { Cause } from '../model/causes.js';

/** A kind of failure, and the messages that state it. */
export interface CauseRow extends Cause {
  /** Any one is enough. They are tried on an error's type and message, never on its frames. */
  patterns: RegExp[];
  examples: string[];
  /** Messages that look like it, and must not be given this row. */
  nearMisses: string[];
}

/** The first row that matches wins, so a narrow row stands before the wider one that it overlaps. */
export const CAUSES: CauseRow[] = [
  {
    cause: 'evicted',
    owner: 'platform',
    advice: "Give the pod's requests what it really uses, or free the node, and submit again.",
    patterns: [
      /\bEvicted\b|\bPreempted (?:by|in order)|\bPreempting\b|marking for deletion Pod/,
      /node was low on resource|Usage of EmptyDir volume|ephemeral local storage usage exceeds/i,
      /exceeded its local ephemeral storage limit|terminated in response to imminent node shutdown/i,
    ],
    examples: [
      'Evicted: The node was low on resource: memory.',
      'Usage of EmptyDir volume "shm" exceeds the limit "1Gi".',
    ],
    nearMisses: ['Sequence group 7 is preempted by PreemptionMode.RECOMPUTE mode'],
  },
  {
    cause: 'unschedulable',
    owner: 'platform',
    advice: "Free or add a node that fits the pod's requests, selectors and tolerations.",
    patterns: [/\bFailedScheduling\b|\bUnschedulable\b|\b0\/\d+ nodes are available|no nodes available to/],
    examples: ['0/12 nodes are available: 12 Insufficient nvidia.com/gpu.'],
    nearMisses: ['10/12 nodes are available'],
  },
  {
    cause: 'image_pull',
    owner: 'platform',
    advice: "Check the image's name and tag, and the node's access to the registry.",
    patterns: [
      /\b(?:ErrImagePull|ImagePullBackOff|ErrImageNeverPull|InvalidImageName|InspectFailed)\b/,
      /Failed to pull image|Back-off pulling image|is not present with pull policy of Never/,
    ],
    examples: ['Failed to pull image "registry.invalid/server:9": dial tcp: i/o timeout'],
    nearMisses: ['Failed to pull the model'],
  },
  {
    cause: 'context_too_long',
    owner: 'submitter',
    advice: 'Lower the maximum sequence length, or use a smaller or quantized model.',
    patterns: [
      /To serve at least one request with the model/i,
      /max(?:imum)?[ _]seq(?:uence)?[ _]len(?:gth)? \(?\d+\)? is (?:larger|greater) than/i,
      /(?:max_model_len|context[_ ]length|max[_-]total[_-]tokens)`? \(?\d+\)? (?:is greater than|exceeds)/i,
    ],
    examples: [
      "ValueError: To serve at least one request with the model's max seq len (65536), 16.00 GiB KV cache is needed",
      "ValueError: The model's max seq len (32768) is larger than the maximum number of tokens that can be stored in KV cache (9024).",
      'ValidationError: 1 validation error for ModelConfig\n  Value error, User-specified max_model_len (65536) is greater than the derived max_model_len',
      'ValueError: User-specified context_length (65536) is greater than the derived context_length (8192).',
    ],
    nearMisses: [
      "ValueError: This model's maximum context length is 4096 tokens. However, you requested 5000",
    ],
  },
  {
    cause: 'gpu_out_of_memory',
    owner: 'platform',
    advice: 'Find what else holds memory on that GPU: it was not empty when the server started.',
    patterns: [/Free memory on device[^]{0,100}on startup is less than|memory capacity is unbalanced/],
    examples: [
      'ValueError: Free memory on device (3.1/79.2 GiB) on startup is less than desired GPU memory utilization (0.9, 71.3 GiB).',
    ],
    nearMisses: ['Free memory on device (78.1/79.2 GiB) on startup. Desired GPU memory utilization is 0.9'],
  },
  {
    cause: 'gpu_out_of_memory',
    owner: 'submitter',
    advice:
      'Use a smaller or quantized model, a shorter context or a smaller batch, or ask for a larger GPU.',
    patterns: [
      /\b(?:CUDA|HIP|GPU)[^\n]{0,60}out.of.memory|(?<!ray\.exceptions\.|lang\.|')OutOfMemoryError(?!: (?:CPU|host))/i,
      /\bCU\w{3,8}_STATUS_ALLOC_FAILED|cudaErrorMemoryAllocation|No available memory for the cache blocks/,
      /Failed to CUDA calloc|out.of.memory[^\n]{0,20}\bCUDA|enough GPU RAM/,
      /Not enough memory(?: to handle|\. Please try to increase)/,
    ],
    examples: [
      'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 308.00 MiB.',
      'RuntimeError: CUDA error: out of memory',
      'RuntimeError: cuDNN error: CUDNN_STATUS_ALLOC_FAILED',
      "RuntimeError: NCCL error: unhandled cuda error\nLast error:\nCuda failure 2 'out of memory'",
      'ValueError: No available memory for the cache blocks.',
      'RuntimeError: Not enough memory to handle 4096 prefill tokens.',
      'RuntimeError: Not enough memory. Please try to increase --mem-fraction-static.',
    ],
    nearMisses: [
      'ray.exceptions.OutOfMemoryError: Task was killed due to the node running low on memory.',
      "ImportError: cannot import name 'OutOfMemoryError' from 'torch'",
      'torch.OutOfMemoryError: CPU out of memory.',
    ],
  },
  {
    cause: 'shared_memory',
    owner: 'platform',
    advice: 'Mount a larger memory-backed volume at /dev/shm.',
    patterns: [
      /\bBus error\b|\bSIGBUS\b|(?:exit code|exitcode|signal):? \(?(?:-7|135)\b|with signal 7\b/i,
      /Error while (?:creating|attaching to) shared memory segment|insufficient shared memory/i,
      /No space left on device[^]{0,300}(?:\/dev\/shm|'\/psm_)|(?:\/dev\/shm|shared memory)[^]{0,400}No space left on device/i,
      /(?:failed to extend|(?:insufficient|not enough) (?:free )?space (?:in|on)) \/dev\/shm/i,
      /unable to (?:write to file|open shared memory object) <\/torch_/,
    ],
    examples: [
      'Fatal Python error: Bus error',
      'DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled system error\nLast error:\nError while creating shared memory segment /dev/shm/nccl-Xa1 (size 9637888)',
      "OSError: [Errno 28] No space left on device: '/dev/shm/model_cache/model.safetensors'",
    ],
    nearMisses: [
      'No available shared memory broadcast block found in 60 seconds.',
      'triton.runtime.errors.OutOfResources: out of resource: shared memory, Required: 131072',
    ],
  },
  {
    cause: 'disk_full',
    owner: 'platform',
    advice: 'Free the volume, or give the pod a larger one.',
    patterns: [
      /No space left on device|Disk quota exceeded|\bENOSPC\b|Not enough (?:free )?disk space/i,
      /PytorchStreamWriter failed writing file/,
    ],
    examples: ["OSError: [Errno 28] No space left on device: '/mnt/models/model.safetensors'"],
    nearMisses: ['ValueError: No space left in the block table'],
  },
  {
    cause: 'out_of_memory',
    owner: 'platform',
    advice: "Raise the container's memory limit.",
    patterns: [
      /\bOOMKill(?:ed|ing)\b|(?<!\w)MemoryError\b|_ArrayMemoryError|std::bad_alloc/,
      /Can(?:no|')t allocate memory|DefaultCPUAllocator|CPU out of memory|node running low on memory/i,
    ],
    examples: [
      'RuntimeError: unable to mmap 9942981696 bytes from file <model.safetensors>: Cannot allocate memory (12)',
      'Container main of pod otter was OOMKilled (exit code 137)',
      'MemoryError',
    ],
    nearMisses: ['This may cause OOM errors during the initial memory profiling phase'],
  },
  {
    cause: 'model_not_found',
    owner: 'submitter',
    advice: "Check the repository's name and revision, and that it is public or shared with the platform.",
    patterns: [
      /(?:Repository|Revision) ?Not ?Found|is not a valid (?:model|git) identifier/i,
      /Incorrect path_or_model_id|\b404 Client Error[^\n]{0,200}\/api\/models\//,
      /Invalid repository ID or local directory|Repo id must (?:be in the form|use alphanumeric)/,
      /(?:Hugging ?Face(?![./]\w)|hf:\/\/)[^\n]{0,200}(?:not found|does not exist)/i,
    ],
    examples: [
      'RepositoryNotFoundError: 401 Client Error.\n\nRepository Not Found for url: https://hub.invalid/acme/otter',
      'OSError: acme/otter is not a local folder and is not a valid model identifier',
    ],
    nearMisses: [
      "ModuleNotFoundError: No module named 'otter'",
      'OSError: /cache/huggingface/hub/otter/tokenizer.model not found',
    ],
  },
  {
    cause: 'model_not_found',
    owner: 'platform',
    advice: 'Check that the converted model was uploaded to the path that the service reads.',
    patterns: [
      /No model found in|resource '[^']{1,500}' not found|bucket(?: '[^']{1,500}')? does not exist/i,
      /\(404\) when calling the|\b(?:Container|Blob)NotFound\b|No such file or directory:? '\/mnt\/models\/?'/,
      /\bNoSuch(?:Bucket|Key)\b|Local path \S{1,500} does not exist/,
    ],
    examples: [
      'Storage initialization failed: Failed to fetch model. No model found in acme-otter-v1.',
      "Storage initialization failed: S3 bucket 'converted' does not exist",
    ],
    nearMisses: ['KeyError: resource not found in the cache'],
  },
  {
    cause: 'model_access_denied',
    owner: 'submitter',
    advice: "Accept the repository's terms, or give the platform's account access to it.",
    patterns: [
      /GatedRepoError|gated repo|Access to model \S{1,200} is restricted/i,
      /Invalid user token|Invalid credentials in Authorization header/,
      /(?:Hugging ?Face|hf:\/\/)[^\n]{0,200}(?:authentication failed|access denied)/i,
      /(?:access denied to|authentication failed)[^\n]{0,40}Hugging ?Face/i,
      /HfHubHTTPError: \(?40[13]\b/,
    ],
    examples: [
      'OSError: You are trying to access a gated repo.',
      'GatedRepoError: 403 Client Error.\n\nCannot access gated repo for url https://hub.invalid/acme/otter',
    ],
    nearMisses: [
      'ValueError: gated activation is not known',
      // The hub answers so for a repository that does not exist, too. The error that is raised next tells which.
      'HTTPError: 401 Client Error: Unauthorized for url: https://hub.invalid/acme/otter/resolve/main/config.json',
    ],
  },
  {
    cause: 'model_access_denied',
    owner: 'platform',
    advice: "Check the credentials and the bucket policy of the pod's service account.",
    patterns: [
      /does not have storage\.\w{1,20}\.\w{1,20} access|\bAuthorization(?:Failure|PermissionMismatch)\b|\b(?:No|Partial)CredentialsError\b/,
      /authentication failed|Access denied to|Invalid AWS credentials|Unable to locate credentials/i,
      /\b(?:AccessDenied|InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken)\b|\(403\) when calling/,
    ],
    examples: [
      "Storage initialization failed: Access denied to S3 resource 's3://converted/acme-otter-v1'",
      'ClientError: An error occurred (InvalidAccessKeyId) when calling the ListObjects operation',
    ],
    nearMisses: ["PermissionError: [Errno 13] Permission denied: '/tmp/cache'"],
  },
  {
    cause: 'bad_arguments',
    owner: 'platform',
    advice: "Correct the flags in the service's template to those that this version of the server takes.",
    patterns: [
      /error: (?:unrecognized arguments|argument \S|the following arguments are required|ambiguous option)/,
      /must be divisible by tensor parallel size|does not match the quantization method specified in the `quantization` arg/,
      /GPU memory utilization must be less than|Unknown (?:kv cache dtype|load_format|tokenizer mode)|Too large swap space/,
      /ArgumentValidation\(|error: (?:invalid value '|unexpected argument '|Found argument '|a value is required for ')|No such option:/,
    ],
    examples: [
      'vllm: error: unrecognized arguments: --max-input-size 4096',
      "api_server.py: error: argument --dtype: invalid choice: 'fp4'",
      'Error: ArgumentValidation("`max_input_tokens` must be < `max_total_tokens`")',
      "error: invalid value 'fp4' for '--quantize <QUANTIZE>'",
      'ValueError: Total number of attention heads (28) must be divisible by tensor parallel size (8).',
    ],
    nearMisses: ["TypeError: load() got an unexpected keyword argument 'dtype'"],
  },
  {
    cause: 'model_unsupported',
    owner: 'submitter',
    advice: 'Use an architecture, data type and quantization that this server runs, without remote code.',
    patterns: [
      /Model architectures? [^\n]{1,300}(?:are|is) not supported|Unsupported (?:model|architecture)/i,
      /does not recognize this architecture|Unrecognized configuration class|has no \w+ implementation/,
      /Bfloat16 is only supported on GPUs|is not supported for (?:the current GPU|quantization method)/i,
      /is not a registered model in|implementation of \S{1,200} is not compatible|does not support b?float16/,
      /does not support \S{1,40} quantization|is not supported for this model|This model does not support `|Unknown gguf model_type/,
      /requires Flash Attention|only supports \w{1,20} GPUs|not supported (?:in this architecture|on (?:this|your) (?:GPU|device))/,
      /\b(?:architecture|model type|quantization|dtype|head size)\b[^\n]{0,80}\bnot (?:yet |currently )?supported/i,
      /Unknown quantization (?:method|type)|quantization is currently not supported|sharded is not supported/i,
      /contains custom code which must be executed|trust[_-]remote[_-]code(?:=True|` flag)/,
    ],
    examples: [
      "ValueError: Model architectures ['OtterForCausalLM'] are not supported for now.",
      'ValueError: Unsupported model type otter_moe',
      'ValueError: The checkpoint you are trying to load has model type `otter` but Transformers does not recognize this architecture.',
      'ValueError: Bfloat16 is only supported on GPUs with compute capability of at least 8.0.',
      'ValueError: The quantization method fp8 is not supported for the current GPU.',
      'ValueError: The repository acme/otter contains custom code which must be executed to correctly load the model.',
    ],
    nearMisses: ["TypeError: unsupported operand type(s) for +: 'int' and 'NoneType'"],
  },
  {
    cause: 'model_invalid',
    owner: 'submitter',
    advice: 'Upload the weights, configuration and tokenizer again, whole and from one checkpoint.',
    patterns: [
      /Error while deserializing header|\b(?:HeaderTooLarge|MetadataIncompleteBuffer|UnpicklingError)\b/,
      /Cannot find any (?:\w+ )?model weights|no file named \S{0,40}(?:model|config)|does not appear to have (?:a )?files? named/,
      /There is no module or parameter named|weights were not initialized from checkpoint|weight \S{1,200} does not exist/,
      /size mismatch for|Error\(s\) in loading state_dict|Trying to set a tensor of shape|Attempted to load weight/,
      /(?:Couldn't|Cannot) instantiate (?:the backend|this) tokenizer|Can't load (?:the )?(?:tokenizer|configuration|model)/,
      /did not match any variant of untagged enum|PytorchStreamReader failed|is not a valid JSON file/,
      /No model architectures are specified|Could not detect config format|Could not find checkpoint files/,
      /Missing keys? [^\n]{0,300}in (?:loaded )?state|rope_scaling`? (?:should have|must be a dictionary)|Cannot find the config file for/,
      /\bSafetensorError\b|\bEntry ?Not ?Found|Unable to load (?:weights|vocabulary)|could not parse ModelProto/,
      /start \(\d+\) \+ length \(\d+\) exceeds dimension size|(?:Unexpected|Missing) key\(s\) in state_dict|invalid load key/,
      /(?:checkpoint|weights?|tokenizer)\b[^\n]{0,80}\b(?:is|are|may be) (?:corrupt|truncated|damaged)/i,
      /Unrecognized model in |No such file or directory:? [^\n]{0,300}(?:\.safetensors|config\.json|tokenizer\.\w)/,
      /KeyError: '[\w.]{0,200}(?:\.\d+\.[a-z][\w.]{0,200}|\.weight|\.bias)'|without having git-lfs installed/,
    ],
    examples: [
      'safetensors_rust.SafetensorError: Error while deserializing header: HeaderTooLarge',
      'RuntimeError: Cannot find any model weights with `/mnt/models`',
      "ValueError: There is no module or parameter named 'score' in OtterForCausalLM",
      "OSError: Can't load tokenizer for 'acme/otter'.",
      "KeyError: 'layers.7.mlp.gate_proj.g_idx'",
      'Exception: data did not match any variant of untagged enum ModelWrapper at line 9 column 3',
      'RuntimeError: Error(s) in loading state_dict for Otter:\n\tsize mismatch for lm_head.weight',
    ],
    nearMisses: ["KeyError: 'choices'", "KeyError: '10.0.0.7'"],
  },
  {
    cause: 'quantization_failed',
    owner: 'submitter',
    advice: 'Check the weights for NaN or infinite values, or raise the damping or the calibration samples.',
    patterns: [
      /\b(?:quantiz|calibrat|hessian|scales?\b)[^\n]{0,100}\b(?:NaNs?|inf|singular)\b|\bNaNs?\b[^\n]{0,100}\b(?:quantiz|calibrat|hessian|scales?\b)/i,
      /LinAlgError|linalg\.cholesky|Failed to invert hessian|Hessian[^\n]{0,60}not positive.definite/i,
    ],
    examples: [
      'torch._C._LinAlgError: linalg.cholesky: The factorization could not be completed',
      'ValueError: Failed to invert hessian due to numerical instability.',
    ],
    nearMisses: ['ValueError: Unknown quantization method: fp3'],
  },
  {
    cause: 'gpu_fault',
    owner: 'platform',
    advice: 'Drain the node, check its GPU and driver, and submit again.',
    patterns: [
      /\bXid\b|uncorrectable (?:ECC|NVLink)|fallen off the bus|GPU is lost|GPU requires reset/i,
      /no CUDA GPUs are available|no CUDA-capable device|No supported device detected|Found no NVIDIA driver|Failed to initialize NVML/i,
      /driver (?:version is insufficient|on your system is too old|initialization failed)|Driver\/library version mismatch/i,
      /CUDA-capable device\S{0,3} is\S{0,4} busy or unavailable|system not yet initialized|NVMLError|unsupported display driver/,
      /Failed to infer device type|error from cudaGetDeviceCount|lib(?:cuda|nvidia-ml)\.so\S{0,5}: cannot open/,
    ],
    examples: [
      'RuntimeError: CUDA error: uncorrectable ECC error encountered',
      'NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.',
      'RuntimeError: The NVIDIA driver on your system is too old (found version 11040).',
    ],
    nearMisses: ['RuntimeError: CUDA error: an illegal memory access was encountered'],
  },
  {
    cause: 'gpu_fault',
    owner: 'unknown',
    advice: 'Submit again on another node: if it fails there too, the model or the server is at fault.',
    patterns: [
      /CUDA[ _](?:unknown |runtime |driver )?(?:error|failure)\b|\bCUDA_?ERROR|Triton Error \[CUDA\]|NCCL (?:error|operation failed)|HIP error/i,
      /\bCU(?:BLAS|DNN)_STATUS_|\bnccl\w{1,30}Error\b|Watchdog caught collective operation timeout|NCCL communicator was aborted/,
    ],
    examples: [
      'RuntimeError: CUDA error: an illegal memory access was encountered',
      'what():  CUDA error: device-side assert triggered',
      'RuntimeError: NCCL error: unhandled system error',
    ],
    nearMisses: ['RuntimeError: CUDA error: out of memory'],
  },
  {
    cause: 'network',
    owner: 'platform',
    advice: "Submit again. If it repeats, check the cluster's DNS and its route to the model store.",
    patterns: [
      /failure in name resolution|Name or service not known|NameResolutionError|Could not resolve host/i,
      /Connection (?:broken|reset by peer|aborted|timed out)|IncompleteRead|ChunkedEncodingError|Network is unreachable/,
      /(?:Could not|Couldn't|Failed to) connect to|\bdial tcp\b|No route to host|TLS handshake timeout/i,
      /(?:Read|Connect) timeout on endpoint URL|Read timed out|\b(?:Read|Connect)Timeout(?:Error)?\b/,
      /Connection (?:refused|was closed before)|All connection attempts failed|Remote end closed connection/,
      /Consistency check failed: file should be of size|\b429 Client Error|CERTIFICATE_VERIFY_FAILED/,
      /Max retries exceeded with url|\b50\d Server Error[^\n]{0,60} for url|SSLError|RemoteProtocolError/,
      /\b(?:LocalEntryNotFound|Proxy|ClientPayload|ResponseStreaming|RetriesExceeded)Error\b|\(SlowDown\)/,
    ],
    examples: [
      'socket.gaierror: [Errno -3] Temporary failure in name resolution',
      "ProtocolError: ('Connection broken: IncompleteRead(8 bytes read, 9 more expected)')",
      'huggingface_hub.errors.LocalEntryNotFoundError: Check your connection and try again.',
      'EndpointConnectionError: Could not connect to the endpoint URL: "https://store.invalid/"',
    ],
    nearMisses: ['ValueError: the network has no layers'],
  },
  {
    cause: 'crash',
    owner: 'unknown',
    advice: "Look at the pod's memory and the node's kernel log for that moment.",
    patterns: [
      /Worker (?:proc )?\S{1,80} (?:pid \d+ )?died|Engine core proc \S{1,80} died|scheduler is dead/,
      /signaled to shutdown with signal|Fatal Python error|Segmentation fault|\(core dumped\)/,
      /\bSIG(?:SEGV|ABRT|KILL|ILL|FPE)\b|terminate called |^Killed$|: line \d+: +\d+ (?:Killed|Aborted)/,
      /exit code:? \(?(?:-(?:4|6|9|11)|13[2479])\b/,
      /^(?:free|malloc|realloc|munmap_chunk)\(\): |^double free or corruption|^corrupted (?:size|double-linked)/,
    ],
    examples: [
      'Worker proc VllmWorker-1 died unexpectedly, shutting down executor.',
      'Worker VllmWorkerProcess pid 72 died, exit code: -9',
      'Shard process was signaled to shutdown with signal 9',
      'Fatal Python error: Segmentation fault',
      'free(): invalid pointer',
      'double free or corruption (out)',
      '/app/run.sh: line 4:    17 Killed                  python convert.py',
    ],
    nearMisses: ['Container main of pod otter failed with exit code 1'],
  },
];

/** What a failure is called where no error says why. */
export const SYMPTOMS = {
  readiness_timeout: {
    cause: 'readiness_timeout',
    owner: 'unknown',
    advice: "Look at the last step that its predictor reached, and at the pod's Events.",
  },
  requests_failed: {
    cause: 'requests_failed',
    owner: 'unknown',
    advice: "Look at the predictor's log and load at the time of the first failed request.",
  },
  unknown: { cause: 'unknown', owner: 'unknown', advice: null },
} satisfies Record<string, Cause>;
