// Has Playwright keep each test's coverage as Chrome gives it, with no counting by line or source.
import { writeFile } from "node:fs/promises";

/** @param {typeof import("@playwright/test").test} test */
export function keepCoverage(test) {
  test.beforeEach(async ({ page }) => {
    await Promise.all([page.coverage.startJSCoverage(), page.coverage.startCSSCoverage()]);
  });
  test.afterEach(async ({ page }, info) => {
    const taken = [page.coverage.stopJSCoverage(), page.coverage.stopCSSCoverage()];
    await writeFile(info.outputPath("coverage.json"), JSON.stringify(await Promise.all(taken)));
  });
}
