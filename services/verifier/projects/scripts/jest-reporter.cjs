// A reporter for Jest.
'use strict';
const { send, name, finish } = require('./channel.cjs');

module.exports = class {
  onRunStart() {
    send({ began: true });
  }

  /**
   * @param {unknown} _
   * @param {any} file
   */
  onTestResult(_, file) {
    if (file.testExecError) finish(name(file.testFilePath, []), 'error', file.failureMessage);
    for (const { ancestorTitles, title, status, failureMessages, duration } of file.testResults) {
      const outcome = status === 'passed' || status === 'failed' ? status : 'skipped';
      finish(name(file.testFilePath, [...ancestorTitles, title]), outcome, failureMessages.join('\n'), duration ?? 0);
    }
  }

  onRunComplete() {
    send({ ended: true });
  }
};
