import type { VNode } from 'preact';
import type { StressCheck } from '../../core/model/timeline.js';
import { counted, listed } from '../../core/model/wording.js';
import { secondsAxis } from '../charts/axes.js';
import { Chart } from '../charts/plot.js';
import type { Series } from '../charts/series.js';
import { figure, latency } from '../format.js';
import { Card, Empty, Facts, Figures } from '../parts/layout.js';
import { Trouble } from '../parts/loaded.js';
import { Badge } from '../parts/marks.js';
import { ByProbe, Caveats, Gpu } from './probe-parts.js';

const MOST_CROSSES = 200;

const SUMMARIES = { matches: '', differs: ', whose summary differs', missing: ', which printed no summary' };

export function StressCard({ check, isRunning = false }: { check: StressCheck; isRunning?: boolean }): VNode {
  const { source, requests, failed, latencies_s, percentiles_s, mean_s, summary, differences, attribution } =
    check;
  const percentiles = Object.entries(percentiles_s).filter(([, seconds]) => seconds !== null);
  const [min, max] = [0, latencies_s.length + failed + 1];
  const guide = (name: string, shape: Series['shape']): Series[] => {
    const y = percentiles_s[name];
    return y == null
      ? []
      : [
          {
            label: name,
            shape,
            colour: 'text',
            points: [min, max].map((x) => ({ x, y, title: latency(y) })),
          },
        ];
  };
  const responses = latencies_s.map((y, at) => ({ x: at + 1, y, title: `Healthy response ${at + 1}` }));
  // The timeline does not keep where failures fell among the responses, so they come last.
  const crosses = Math.min(failed, MOST_CROSSES);
  const failures: Series = {
    label: 'Failed',
    shape: 'crosses',
    colour: 'bad',
    points: Array.from({ length: crosses }, (_, at) => ({
      x: max - 1 - (at * failed) / crosses,
      y: 0,
      title: '',
    })),
  };
  return (
    <Card
      title="Stress check"
      note={
        source === 'probe' ? (
          <ByProbe {...check} />
        ) : (
          `by the pipeline${isRunning ? ', still running' : SUMMARIES[summary]}`
        )
      }
      tools={attribution === 'doubtful' && <Badge tone="warn">doubtful</Badge>}
    >
      <Figures
        figures={[
          { label: 'Failed', value: figure(failed), note: `of ${figure(requests)}`, isBad: failed > 0 },
          { label: 'Mean', value: latency(mean_s) },
          ...['p50', 'p99'].map((name) => ({ label: name, value: latency(percentiles_s[name]) })),
        ]}
      />
      {differences.length > 0 && <Trouble>The printed summary disagrees: {listed(differences)}.</Trouble>}
      {responses.length === 0 ? (
        <Empty>No request has had a healthy response.</Empty>
      ) : (
        <>
          <Chart
            summary={`The latencies of ${counted(responses.length, 'healthy response')}, in order, and ${counted(failed, 'failure')}`}
            series={[
              {
                label: 'Latency',
                shape: max > 60 ? 'dots' : 'bars',
                colour: 'work',
                points: responses,
              },
              ...(failed > 0 ? [failures] : []),
              ...guide('p50', 'guide'),
              ...guide('p90', 'dashed'),
            ]}
            x={{
              title: failed > 0 ? 'healthy responses in order, then failures' : 'responses, in order',
              format: (nth) =>
                Number.isInteger(nth) && nth > min && nth <= responses.length ? figure(nth) : '',
              min,
              max,
              ...(max < 10 && { step: 1 }),
            }}
            y={secondsAxis(0)}
          />
          <details class="more">
            <summary>All percentiles</summary>
            <Facts
              class="facts columns"
              of={percentiles.map(([name, seconds]) => [name, latency(seconds)])}
            />
          </details>
        </>
      )}
      <Gpu figures={check.gpu} />
      <Caveats failures={check.failures} faults={check.gpu?.faults} notes={check.notes} />
    </Card>
  );
}
