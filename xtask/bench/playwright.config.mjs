export default {
  testMatch: "flows.spec.mjs",
  fullyParallel: true,
  reporter: [["dot"], ["html", { open: "never" }]],
  expect: { timeout: Number.parseInt(process.env.CDPTEST_TIMEOUT, 10) },
  use: {
    baseURL: process.env.CDPTEST_URL,
    launchOptions: { executablePath: process.env.CDPTEST_BROWSER },
  },
};
