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

/// They grant the camera and microphone to every page, so they get a browser of their own.
pub const MEDIA_FLAGS: [&str; 3] = [
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    "--allow-loopback-in-peer-connection",
];
