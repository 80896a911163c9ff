import type { VNode } from 'preact';
import type { GpuFigures, LoadFigures, ProbeTraits } from '../../core/model/measurements.js';
import { talliedFailures } from '../../core/model/probe-failures.js';
import { counted } from '../../core/model/wording.js';
import { figure, visible } from '../format.js';
import { Icon } from '../parts/icon.js';
import { State, When } from '../parts/marks.js';
import { linkTo } from '../route.js';

// What our own probes add to the card of a stress check or a profile.

export function ByProbe({
  id,
  state = 'succeeded',
  time,
}: Partial<ProbeTraits> & { time: string | null }): VNode {
  return (
    <>
      by <a href={linkTo('probes', id)}>a probe</a>, <When time={time} />{' '}
      {state !== 'succeeded' && <State state={state} />}
    </>
  );
}

export function gpuWords({
  utilization_percent,
  memory_used_mib,
  memory_total_mib,
  power_w,
  temperature_c,
}: GpuFigures): string {
  const inGib = (mib: number | null): string => figure(mib === null ? null : mib / 1024, 1);
  const words = [
    utilization_percent !== null && `${figure(utilization_percent)}% busy`,
    memory_used_mib !== null && `${inGib(memory_used_mib)} of ${inGib(memory_total_mib)} GiB`,
    power_w !== null && `${figure(power_w)} W`,
    temperature_c !== null && `${figure(temperature_c)} °C`,
  ];
  return words.filter(Boolean).join(' · ');
}

export function Gpu({
  figures,
  at = '',
}: {
  figures: GpuFigures | null | undefined;
  at?: string;
}): VNode | null {
  return figures == null ? null : (
    <p class="gpu">
      <span class="muted">
        {figures.count > 1 && `${figures.count} × `}
        {figures.name ?? 'GPU'}
        {at}:
      </span>{' '}
      {gpuWords(figures)}
    </p>
  );
}

interface CaveatsProps {
  failures: LoadFigures['failures'] | undefined;
  faults: string[] | undefined;
  notes: string[] | undefined;
}

export function Caveats({ failures = [], faults = [], notes = [] }: CaveatsProps): VNode | null {
  const errors = [
    ...talliedFailures(failures).map(({ count, reason }) => `${counted(count, 'request')} failed: ${reason}`),
    ...new Set(faults),
  ];
  return errors.length + notes.length === 0 ? null : (
    <ul class="items findings">
      {[...errors, ...notes].map((text, at) => (
        <li>
          <Icon name={at < errors.length ? 'error' : 'info'} label={at < errors.length ? 'error' : 'note'} />
          <p>{visible(text)}</p>
        </li>
      ))}
    </ul>
  );
}
