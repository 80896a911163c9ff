export { alertPolicy } from './decide.js';
export { ImportedAlerts } from './imported-alerts.js';
