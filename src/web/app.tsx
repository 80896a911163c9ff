import type { FunctionComponent, VNode } from 'preact';
import { useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks';
import { messageOf } from '../core/model/errors.js';
import { Icon } from './parts/icon.js';
import { Empty, Heading } from './parts/layout.js';
import { Trouble } from './parts/loaded.js';
import { TokenDialog } from './parts/token-dialog.js';
import { linkTo, route, type Route } from './route.js';
import { connection, useLiveStream } from './service/live.js';
import { asking, forgetToken, tokenFor } from './service/tokens.js';
import { useShared } from './shared.js';
import { switchTheme, theme } from './theme.js';
import { AlertsView } from './views/alerts.js';
import { CompareView } from './views/compare.js';
import { HealthView } from './views/health.js';
import { LinesView } from './views/lines.js';
import { Overview } from './views/overview.js';
import { ProbeView } from './views/probe.js';
import { ProbesView } from './views/probes.js';
import { StageView } from './views/stage.js';
import { StagesView } from './views/stages.js';
import { SubmissionListView } from './views/submission-list.js';
import { SubmissionView } from './views/submission.js';
import { UploadView, useDroppedFiles } from './views/upload.js';

/** By the route's view, with a slash where it has a subject. */
const VIEWS = new Map<string, FunctionComponent<Route>>([
  ['', Overview],
  ['submissions', SubmissionListView],
  ['submissions/', SubmissionView],
  ['compare', CompareView],
  ['stages', StagesView],
  ['stages/', StageView],
  ['alerts', AlertsView],
  ['lines', LinesView],
  ['health', HealthView],
  ['probes', ProbesView],
  ['probes/', ProbeView],
  ['upload', UploadView],
]);

const TABS = {
  '': 'Overview',
  stages: 'Stages',
  alerts: 'Alerts',
  lines: 'Lines',
  health: 'Health',
  probes: 'Probes',
  upload: 'Upload',
};
const CONNECTION_WORDS = { connecting: 'Connecting', live: 'Live', offline: 'Reconnecting' };

export function App(): VNode {
  const current = useShared(route);
  const { view, subject } = current;
  const place = `${view}/${subject ?? ''}`;
  useLiveStream(view === 'submissions' ? subject : undefined);
  useDroppedFiles();

  // A new view starts at its top, with the keyboard's focus there too.
  const main = useRef<HTMLElement>(null);
  const shown = useRef(place);
  useLayoutEffect(() => {
    if (shown.current === place) return;
    shown.current = place;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [place]);

  return (
    <>
      <header class="top">
        <button class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <a class="brand" href="#/">
          stagewatch
        </a>
        <nav aria-label="Views">
          {Object.entries(TABS).map(([tab, title]) => (
            <a href={linkTo(tab)} aria-current={tab === view ? 'page' : undefined}>
              {title}
            </a>
          ))}
        </nav>
        <Standing />
      </header>
      <main ref={main} tabIndex={-1}>
        <View key={place} {...current} />
      </main>
      <TokenDialog />
    </>
  );
}

function View(current: Route): VNode {
  const [error] = useErrorBoundary() as [unknown, unknown];
  if (error !== undefined)
    return <Trouble>This view could not be drawn: {messageOf(error)}. Reload the page.</Trouble>;
  const Chosen = VIEWS.get(current.view + (current.subject === undefined ? '' : '/')) ?? NoView;
  return <Chosen {...current} />;
}

function NoView(): VNode {
  return (
    <>
      <Heading title="There is no such view" />
      <Empty>
        Check the link, or go to the <a href="#/">overview</a>.
      </Empty>
    </>
  );
}

function Standing(): VNode {
  const state = useShared(connection);
  const other = useShared(theme) === 'dark' ? 'light' : 'dark';
  useShared(asking);
  const signOut = (): void => {
    forgetToken('read');
    forgetToken('write');
    location.reload();
  };
  return (
    <div class="tools">
      {(tokenFor('read') ?? tokenFor('write')) !== null && (
        <button class="link" onClick={signOut}>
          Forget tokens
        </button>
      )}
      <span class={`connection ${state}`} role="status">
        {CONNECTION_WORDS[state]}
      </span>
      <button
        class="bare"
        aria-label={`Switch to the ${other} theme`}
        title={`Switch to the ${other} theme`}
        onClick={switchTheme}
      >
        <Icon name="theme" />
      </button>
    </div>
  );
}
