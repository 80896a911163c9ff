/** The spans that a receiver has got as OTLP JSON, with their attributes as an object. */
export function spansIn(receiver) {
  const requests = receiver.requests
    .filter(({ url }) => url === '/v1/traces')
    .map(({ body }) => JSON.parse(body));
  return requests
    .flatMap(({ resourceSpans }) =>
      resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans)),
    )
    .map((span) => ({
      ...span,
      attributes: Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]])),
    }));
}

export function exportingTo({ url }) {
  return {
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_BSP_SCHEDULE_DELAY: '200',
  };
}

/** Each series of `/metrics`, by its name and labels. */
export async function metricsOf({ url }) {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n').filter((line) => /^\w/.test(line));
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.lastIndexOf(' ')), Number(line.slice(line.lastIndexOf(' ')))]),
  );
}
