// Short logs of one submission, without times.

export const NO_RESPONSE = 'Received no response to inference request from service';

export function untilStress(key) {
  return [
    'Running pipeline stage ISVCDeployer',
    `Creating inference service ${key}`,
    `Inference service ${key} ready after 1.0s`,
    'Pipeline stage ISVCDeployer completed in 1.10s',
    'Running pipeline stage StressChecker',
    '',
  ].join('\n');
}

export function failingCheck(key) {
  return `${untilStress(key)}Received healthy response to inference request in 1.5s\n${NO_RESPONSE}\n`;
}

export function passingCheck(key, latency_s) {
  const response = `Received healthy response to inference request in ${latency_s}s`;
  return `${untilStress(key)}${response}\n1 requests\n0 failed requests\nPipeline stage StressChecker completed in 2.00s\n`;
}

export function converting(key) {
  return `Running pipeline stage MKMLizer\nStarting job with name ${key}-mkmlizer\n`;
}

export function converted(key, duration_s, status = 'succeeded') {
  const end = status === 'succeeded' ? `Pipeline stage MKMLizer completed in ${duration_s}s\n` : '';
  return `${converting(key)}Job ${key}-mkmlizer completed after ${duration_s}s with status: ${status}\n${end}`;
}

/** Every line with the same time before it. */
export function stamped(text, epochMs) {
  return text.replace(/^(?=.)/gm, `${new Date(epochMs).toISOString()} `);
}

/** A log in which these submissions' checks start side by side, and one request fails that may be any one's. */
export function undecidedFailure(keys, start) {
  const scripts = keys.map((key) => untilStress(key).split('\n'));
  const sideBySide = [0, 10, 1000, 1100, 1110].flatMap((ms, at) =>
    scripts.map((lines, nth) => stamped(`${lines[at]}\n`, start + ms + nth)),
  );
  return sideBySide.join('') + stamped(`${NO_RESPONSE}\n`, start + 21_300);
}
