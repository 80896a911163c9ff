/** The hardware or its driver, and not a model that is too large. */
const GPU_FAULT =
  /\bXid\b|uncorrectable (?:ECC|NVLink)|fallen off the bus|CUDA[ _]error(?!.{0,10}out.of.memory)|no CUDA GPUs are available|Failed to initialize NVML/i;

export function blamesGpu(text: string): boolean {
  return GPU_FAULT.test(text);
}
