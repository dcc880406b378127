//! The benchmark's work, described once and written out for both tools.

use Step::{Click, Compare, Count, Enter, Open, Screenshot, Text};

pub struct Workload {
    pub name: &'static str,
    pub title: &'static str,
    pub flows: Vec<Vec<Step>>,
    pub passes: bool,
    pub coverage: bool,
    /// How long a wait may take, in milliseconds.
    pub timeout: u32,
    /// The worker counts from which Playwright's best is chosen, for two cores.
    pub workers: &'static [usize],
}

impl Workload {
    pub fn has_baselines(&self) -> bool {
        self.flows.iter().flatten().any(|step| matches!(step, Compare(_)))
    }
}

pub enum Step {
    Open(String),
    /// Fills a field and presses Enter.
    Enter(&'static str, String),
    Click(String),
    Text(String, String),
    Count(&'static str, usize),
    /// Compares an element with its baseline.
    Compare(&'static str),
    Screenshot,
}

pub fn workloads() -> Vec<Workload> {
    let workload = |name, title, flows| Workload {
        name,
        title,
        flows,
        passes: true,
        coverage: false,
        timeout: 10_000,
        workers: &[1, 2, 3, 4],
    };
    let todos = |app, count| (0..count).map(|number| todo_flow(app, number)).collect();
    // These are kept out of all tuning.
    let held_out = |number: usize| {
        todo_flow(["react", "vue", "angularjs", "knockoutjs"][number / 2 % 4], number)
    };
    let pictured = |number| todo_flow("backbone", number).into_iter().chain([Screenshot]).collect();
    let waiting = |_| {
        vec![Open("/wait".into()), Click("button".into()), Text("output".into(), "done".into())]
    };
    let failing = |_| vec![Open("/backbone/".into()), Text("h1".into(), "something else".into())];
    let visual = |number: usize| {
        let items =
            (0..=number % 4).map(|item| Enter("#new-todo", format!("Task {item} of {number}")));
        [Open("/backbone/".into())].into_iter().chain(items).chain([Compare("#todoapp")]).collect()
    };
    let bundle = || {
        (0..10)
            .map(|_| {
                vec![
                    Open("/bundle".into()),
                    Click("button".into()),
                    Text("output".into(), "done".into()),
                ]
            })
            .collect()
    };
    vec![
        workload("flows", "40 flows, Backbone TodoMVC", todos("backbone", 40)),
        workload("apps", "40 flows, four other TodoMVC apps", (0..40).map(held_out).collect()),
        Workload {
            coverage: true,
            ..workload(
                "pictured",
                "40 Backbone flows, each with a screenshot and coverage",
                (0..40).map(pictured).collect(),
            )
        },
        Workload {
            workers: &[1],
            ..workload("cold", "1 flow from a cold start", todos("backbone", 1))
        },
        Workload {
            workers: &[4, 6, 8, 12],
            ..workload("waiting", "24 scripts that wait 1.1 s", (0..24).map(waiting).collect())
        },
        Workload {
            passes: false,
            timeout: 1000,
            workers: &[3, 4, 6, 12],
            ..workload("failing", "12 scripts that fail after 1 s", (0..12).map(failing).collect())
        },
        workload("visual", "20 visual comparisons", (0..20).map(visual).collect()),
        workload("bundle", "10 scripts on a 5 MB bundle", bundle()),
        Workload { coverage: true, ..workload("coverage", "the same, with coverage", bundle()) },
    ]
}

/// Adds three to five items, completes one, and looks at the filters or clears it.
fn todo_flow(app: &str, number: usize) -> Vec<Step> {
    const ITEMS: &str = "#todo-list li:not(.hidden)";
    let total = 3 + number % 3;
    let done = 1 + number % total;
    let title = |item: usize| format!("Task {item} of flow {number}");
    let mut steps = vec![Open(format!("/{app}/"))];
    steps.extend((1..=total).map(|item| Enter("#new-todo", title(item))));
    steps.extend([
        Count(ITEMS, total),
        Click(format!("#todo-list li:nth-child({done}) .toggle")),
        Text("#todo-count strong".into(), (total - 1).to_string()),
        Click("#filters a[href$=completed]".into()),
        Count(ITEMS, 1),
        Text(format!("{ITEMS} label"), title(done)),
        Click("#filters a[href$=active]".into()),
        Count(ITEMS, total - 1),
    ]);
    if number.is_multiple_of(2) {
        steps.extend([
            Click("#clear-completed".into()),
            Click("#filters li:first-child a".into()),
            Count(ITEMS, total - 1),
        ]);
    }
    steps
}

pub fn as_script(flow: &[Step]) -> String {
    let line = |step: &Step| match step {
        Open(path) => format!("navigate {path}\n"),
        Enter(field, text) => format!("fill '{field}' '{text}'\npress Enter\n"),
        Click(target) => format!("click '{target}'\n"),
        Text(target, text) => format!("text '{target}'\nstdout '^{text}$'\n"),
        Compare(target) => format!("screenshot-compare '{target}'\n"),
        Screenshot => "screenshot\n".to_owned(),
        Count(target, count) => format!("count '{target}'\nstdout '^{count}$'\n"),
    };
    flow.iter().map(line).collect()
}

pub fn as_playwright_spec(Workload { flows, coverage, .. }: &Workload) -> String {
    let line = |step: &Step| {
        match step {
        Open(path) => format!("  await page.goto('{path}');\n"),
        Enter(field, text) => format!(
            "  await page.locator('{field}').fill('{text}');\n  await page.keyboard.press('Enter');\n"
        ),
        Click(target) => format!("  await page.locator('{target}').click();\n"),
        Text(target, text) => {
            format!("  await expect(page.locator('{target}')).toHaveText('{text}');\n")
        }
        Compare(target) => {
            format!("  await expect(page.locator('{target}')).toHaveScreenshot();\n")
        }
        Screenshot => "  await page.screenshot({ path: test.info().outputPath('page.png'), fullPage: true });\n".to_owned(),
        Count(target, count) => {
            format!("  await expect(page.locator('{target}')).toHaveCount({count});\n")
        }
    }
    };
    let test = |(number, flow): (usize, &Vec<Step>)| {
        format!(
            "\ntest('flow {number}', async ({{ page }}) => {{\n{}}});\n",
            flow.iter().map(line).collect::<String>()
        )
    };
    "import { expect, test } from '@playwright/test';\n".to_owned()
        + if *coverage {
            "import { keepCoverage } from './coverage.mjs';\nkeepCoverage(test);\n"
        } else {
            ""
        }
        + &flows.iter().enumerate().map(test).collect::<String>()
}
