//! What a dump itself says about a pod that does not run.

use crate::kube::model::Pod;

/// The scheduler's message, or what a bound pod still waits for.
pub fn sentence(pod: &Pod) -> Option<String> {
    if let Some(message) = pod.unschedulable.as_ref().filter(|message| !message.is_empty()) {
        return Some(format!("In the dump, the scheduler says: \"{message}\""));
    }
    pod.node.as_ref().filter(|_| pod.starting || pod.unready)?;
    let Some((container, reason)) = &pod.waiting else {
        let state = if pod.starting { "has not started yet" } else { "is not ready" };
        return Some(format!("It has a node, so scheduling is not the problem, but it {state}."));
    };
    let what = match &**reason {
        "ImagePullBackOff" | "ErrImagePull" | "ErrImageNeverPull" | "InvalidImageName" => {
            "waits for its image"
        }
        "CrashLoopBackOff" => "keeps crashing",
        "CreateContainerConfigError" => {
            "waits for a ConfigMap or Secret, or has an invalid setting"
        }
        "ContainerCreating" => "waits for its image, volumes or network",
        "PodInitializing" => "waits for the init containers",
        _ => "is waiting",
    };
    Some(format!(
        "It has a node, so scheduling is not the problem: its container {container} {what} ({reason})."
    ))
}
