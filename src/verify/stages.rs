//! Proves, then samples, then searches. What none of them decides stays open.

use super::question::Ties;
use super::verifier::Verifier;
use super::world::World;
use super::{prove, sample, search};
use crate::sim::LookupError;

pub fn run<W: World>(verifier: &mut Verifier<W>) -> Result<(), LookupError> {
    prove::prove(verifier)?;
    let question = verifier.question();
    match question.ties {
        Ties::Seeded => verifier.keep_smallest(),
        Ties::Sampled => {
            sample::sample(verifier, question.samples, verifier.shares());
            verifier.keep_smallest();
            if verifier.samples == question.samples {
                verifier.close(&verifier.open.clone());
            }
        }
        Ties::All => {
            sample::aim(verifier);
            sample::sample(verifier, question.samples, verifier.shares() * 2);
            if !verifier.only_samples() {
                search::search(verifier);
                // The steps were too few for a search to finish.
                if verifier.witnesses.is_empty() && !verifier.searched_all && !verifier.is_large() {
                    sample::sample(verifier, u64::MAX, 1);
                }
            }
            verifier.keep_smallest();
        }
    }
    Ok(())
}
