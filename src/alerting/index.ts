export { ImportedAlerts } from './imported-alerts.js';
