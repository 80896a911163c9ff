export { findSubmissionRecord, requireSubmissionRecord } from './find-submission.js';
export { findIncidents } from './incidents.js';
export { recordsQuery, spanOf } from './inputs.js';
export { type Listing, listingOf } from './listing.js';
export { StageHistoryCache } from './stage-history-cache.js';
