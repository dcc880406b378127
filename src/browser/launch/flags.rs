//! The switches that Chrome is started with.

pub const FLAGS: &[&str] = &[
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    // Nothing but the page under test may use the network or the keychain.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-sync",
    // `RenderDocument` builds a new compositor for each document. `ScriptStreaming` compiles a
    // script again although the process has it, and the code cache would be wiped before its use.
    "--disable-features=MediaRouter,OptimizationHints,PaintHolding,RenderDocument,ScriptStreaming,Translate",
    // A mocked page counts as a public one, which could then not reach a server on this machine.
    "--disable-features=LocalNetworkAccessChecks",
    // A page that is fetched ahead would get past mocks, blocks and being offline.
    "--disable-features=NoStatePrefetch,Prerender2,Prerender2FallbackPrefetchSpecRules",
    "--enable-features=PrefetchMultipleActiveSetSizeLimitForBase:prefetch_multiple_active_set_size_limit_for_base_value/0",
    // The headless shell has neither. A page in that cache also sends requests that nobody hears of.
    "--disable-auto-reload",
    "--disable-back-forward-cache",
    // A desktop has a mouse.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    "--v8-cache-options=none",
    "--enable-features=NetworkServiceInProcess2",
    "--password-store=basic",
    "--use-mock-keychain",
    // Every tab behaves as the one in front, and takes input from its first moment.
    "--allow-pre-commit-input",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-renderer-backgrounding",
    // Gives elements `computedRole` and `computedName`, from Chrome's own accessibility tree.
    "--enable-blink-features=ComputedAccessibilityInfo",
    // Containers often have only 64 MB there.
    "--disable-dev-shm-usage",
    // The same pixels on every machine.
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    "--mute-audio",
];

/// Has a full browser do as the headless shell does: take third-party cookies, download a PDF, and
/// fetch no page ahead.
pub const PREFERENCES: &str = r#"{
    "profile": {"cookie_controls_mode": 0},
    "plugins": {"always_open_pdf_externally": true},
    "net": {"network_prediction_options": 2}
}"#;

/// They grant the camera and microphone to every page, so they get a browser of their own.
pub const MEDIA_FLAGS: [&str; 3] = [
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    "--allow-loopback-in-peer-connection",
];
