//! `--fetch` and `--charts`, against a chart repository on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::{crowded, deployment, with_chart};
use crate::run::{Ran, Scratch, command, finish};

/// `me:pw`
const LOGIN: &str = "Basic bWU6cHc=";

/// Serves the chart `web` 1.0.0, and `db.yaml`. Under `/private` it asks for [`LOGIN`].
struct Server {
    url: String,
    requests: Arc<AtomicUsize>,
    files: Scratch,
}

fn helm(home: &Path, folder: &Path, arguments: &str) {
    let mut helm = Command::new("helm");
    let output =
        as_user(helm.args(arguments.split(' ')).current_dir(folder), home).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn as_user<'a>(command: &'a mut Command, home: &Path) -> &'a mut Command {
    let folders = ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];
    command.envs(folders.map(|name| (name, home)))
}

impl Server {
    fn start() -> Self {
        let files = with_chart(&[("db.yaml", &deployment("db", "4"))]);
        helm(files.path(), files.path(), "package chart");
        helm(files.path(), files.path(), "repo index .");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(AtomicUsize::new(0));
        let (count, folder) = (requests.clone(), files.path().to_owned());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                count.fetch_add(1, SeqCst);
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                let may_read =
                    !path.starts_with("/private") || head.iter().any(|it| it.ends_with(LOGIN));
                let body = std::fs::read(folder.join(path.rsplit('/').next().unwrap()))
                    .ok()
                    .filter(|_| may_read);
                let (status, body) =
                    (if body.is_some() { 200 } else { 404 }, body.unwrap_or_default());
                let head = format!("HTTP/1.0 {status} -\r\nContent-Length: {}\r\n\r\n", body.len());
                stream.write_all(&[head.as_bytes(), &body].concat()).unwrap();
            }
        });
        Self { url, requests, files }
    }

    /// The run, and whether it asked the server for anything.
    fn lint(&self, repository: &Scratch, flags: &str) -> (Ran, bool) {
        let mut lint =
            command(repository.path(), &format!("lint . --render --nodes 3 --format json {flags}"));
        as_user(&mut lint, self.files.path());
        let before = self.requests.load(SeqCst);
        (finish(lint, b""), self.requests.load(SeqCst) > before)
    }
}

fn application(url: &str, version: &str) -> Scratch {
    let text = format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: web}}
spec:
  destination: {{name: prod}}
  source:
    repoURL: {url}
    chart: web
    targetRevision: {version}
    helm:
      parameters:
        - {{name: app.count, value: '4'}}
"
    );
    Scratch::new(&[("web.yaml", text)])
}

#[test]
#[ignore = "needs helm"]
fn a_chart_is_downloaded_once_and_only_when_asked() {
    let server = Server::start();
    let repository = application(&server.url, "1.0.0");
    let (ran, asked) = server.lint(&repository, "");
    assert_eq!((ran.unchecked(), asked), (vec!["application/default/web".to_owned()], false));
    for is_first in [true, false] {
        let (ran, asked) = server.lint(&repository, "--fetch");
        assert_eq!((crowded(&ran), asked), (vec!["web.yaml:12 in [prod]".to_owned()], is_first));
    }
    let (ran, _) = server.lint(&application(&server.url, "2.0.0"), "--fetch");
    assert!(ran.stdout.contains("The download failed"), "{ran:?}");
}

#[test]
#[ignore = "needs helm"]
fn the_users_login_opens_a_private_repository() {
    let server = Server::start();
    let (url, home) = (format!("{}/private", server.url), server.files.path());
    let repository = application(&url, "1.x");
    assert_eq!(server.lint(&repository, "--fetch").0.unchecked().len(), 1);
    helm(home, home, &format!("repo add mine {url} --username me --password pw"));
    assert_eq!(crowded(&server.lint(&repository, "--fetch").0).len(), 1);
}

#[test]
#[ignore = "needs helm"]
fn a_pulled_archive_of_the_right_version_needs_no_network() {
    let server = Server::start();
    let flags = format!("--charts {}", server.files.path().display());
    std::fs::remove_dir_all(server.files.path().join("chart")).unwrap();
    for (version, found) in [("^1.0", 1), ("1.1.0", 0)] {
        let (ran, asked) = server.lint(&application(&server.url, version), &flags);
        assert_eq!((crowded(&ran).len(), asked), (found, false), "{ran:?}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_remote_resource_is_downloaded_once_and_a_schema_never() {
    let server = Server::start();
    let repository = with_chart(&[
        ("db/kustomization.yaml", &format!("resources: ['{}/db.yaml']", server.url)),
        ("chart/values.schema.json", &format!("{{\"$ref\": \"{}/schema.json\"}}", server.url)),
    ]);
    let (ran, asked) = server.lint(&repository, "");
    assert_eq!((ran.unchecked().len(), asked), (1, false), "{ran:?}");
    for is_first in [true, false] {
        let (ran, asked) = server.lint(&repository, "--fetch");
        assert_eq!(
            (crowded(&ran), asked),
            (vec!["db/kustomization.yaml:null in [db]".to_owned()], is_first)
        );
    }
}
