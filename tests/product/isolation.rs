//! A script sees nothing that an earlier one stored.

use crate::server::SERVER;
use crate::support::*;

/// `store` also shows that the probe can see each thing, so `look` passing means something.
#[test]
fn nothing_carries_over_on_any_origin() {
    let origins = [SERVER.clone(), SERVER.replace("127.0.0.1", "localhost")];
    let for_origins = |lines: &str| {
        origins
            .iter()
            .map(|origin| format!("navigate {origin}/storage.html\n{lines}"))
            .collect::<String>()
    };
    let all = "cacheStorage cookie emulation fileSystem history httpCache indexedDB injected localStorage name pagehide permission serviceWorker sessionStorage";
    let store = format!(
        "inject 'window.injected = true'\nemulate --color-scheme dark --position 1,1\n{}",
        for_origins(&format!(
            "eval store()\neval location.reload()\neval found()\nstdout '^{all}$'\n"
        ))
    );
    let look = for_origins("eval found()\nstdout '^(history)?$'\n");
    let look = format!("navigate $SERVER/storage.html\neval found()\nstdout '\\A\\n\\z'\n{look}");
    let project = Project::new(&[("1-store.txt", &store), ("2-look.txt", &look)]);
    project.run("run --jobs 1").exits(0);
}
