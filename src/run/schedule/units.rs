//! Sharing a job among threads, in units of a fixed number of cycles, and putting their parts back in order.
//!
//! As with text, the calling thread is one of the workers, and between its batches writes the parts that are due.

use super::pool::Tally;
use super::queue::{Claim, Due, End, Parcel, Queue};
use super::worker::Stop;
use crate::run::control::RunControl;
use crate::run::format::{Encoder, Reach, Shape, unit_cycles};
use crate::run::job::{Job, Report, timed};
use crate::run::keys::{KeySource, Walker};
use std::io;
use std::time::Duration;

type Take<'a, E> = dyn FnMut(<E as Encoder>::Part) -> io::Result<()> + 'a;

/// What a batch led to, which is often nothing yet.
struct Encoded<E: Encoder>(Option<io::Result<E::Part>>);

impl<E: Encoder> Parcel for Encoded<E> {
    const CREDIT_BYTES: usize = E::UNIT.bytes;

    fn empty() -> Self {
        Encoded(None)
    }

    fn cost(&self) -> usize {
        1024 + self.0.iter().flatten().map(E::bytes).sum::<usize>()
    }
}

pub(crate) fn run<E: Encoder>(
    job: &Job<'_>,
    source: &KeySource,
    warmup: u64,
    encoder: &E,
    take: &mut Take<'_, E>,
) -> Result<Report, Stop> {
    let (shape, mut walker) = (&Shape::new(job, E::BATCH), source.walker());
    shape.cut(&mut walker, 0..warmup, &job.schedule.control.aside(), &mut |_, _| true).map_err(Stop::Failed)?;
    let (cycles, control) = (job.schedule.cycles, &*job.schedule.control);
    let ((rows, busy, outcome), wall) = timed(|| {
        // A sample would be seen by nodes that have state or effects.
        let unit = if job.is_serial || cycles <= 1 { cycles } else { unit_cycles(job, source, E::UNIT) };
        let threads = cycles.div_ceil(unit.max(1)).clamp(1, job.schedule.threads as u64) as usize;
        let shared = &Shared { queue: Queue::new(threads), shape, cycles, unit, control };
        let other = |thread| {
            let encoder = encoder.clone();
            move || Hand::new(shared, thread, None).work(&mut source.walker(), encoder)
        };
        let (rows, busy, outcome) = super::pool::work(&shared.queue, (1..threads).map(other), |start_others| {
            start_others();
            let mut hand = Hand::new(shared, 0, Some(take));
            let own = hand.work(&mut walker, encoder.clone());
            hand.write_due(false);
            (own, hand.outcome.unwrap_or(Ok(())))
        });
        (rows.into_iter().sum::<u64>() - shared.queue.unwritten_rows(), busy, outcome)
    });
    outcome.map(|()| Report { rows, wall, busy })
}

struct Shared<'a, E: Encoder> {
    queue: Queue<Encoded<E>>,
    shape: &'a Shape,
    cycles: u64,
    unit: u64,
    control: &'a RunControl,
}

/// One thread's part in a run.
struct Hand<'a, 'b, E: Encoder> {
    shared: &'a Shared<'a, E>,
    thread: usize,
    /// The output, for the thread that writes, and how the run ended once that is known.
    take: Option<&'a mut Take<'b, E>>,
    outcome: Option<Result<(), Stop>>,
    claim: Claim,
    waited: Duration,
}

impl<'a, 'b, E: Encoder> Hand<'a, 'b, E> {
    fn new(shared: &'a Shared<'a, E>, thread: usize, take: Option<&'a mut Take<'b, E>>) -> Self {
        Hand { shared, thread, take, outcome: None, claim: Claim::default(), waited: Duration::ZERO }
    }

    /// Encodes units until there are none or the run is over.
    fn work(&mut self, walker: &mut Walker<'_>, mut encoder: E) -> Tally {
        let (&Shared { ref queue, shape, cycles, unit, control }, mut rows) = (self.shared, 0);
        let ((), spent) = timed(|| {
            loop {
                self.claim = queue.claim(self.thread, |start| unit.min(cycles - start));
                let reach = shape.cut(walker, self.claim.rows.clone(), control, &mut |batch, size| {
                    rows += size.rows as u64;
                    queue.count(&self.claim, size.rows as u64);
                    self.deliver(encoder.push(batch, size), None);
                    self.may_go_on()
                });
                let goes_on = matches!(reach, Ok(Reach::All)) && self.claim.rows.end < cycles;
                self.deliver(encoder.flush(), Some(if goes_on { End::OfChunk } else { End::OfRun(reach.map(drop)) }));
                if !goes_on || !self.may_go_on() {
                    break;
                }
            }
        });
        (rows, spent.saturating_sub(self.waited))
    }

    fn deliver(&self, part: io::Result<Option<E::Part>>, end: Option<End>) {
        if self.outcome.is_none() {
            self.shared.queue.deliver(&self.claim, Encoded(part.transpose()), end);
        }
    }

    /// Waits until the queue has room for more. Gives false if the run is over.
    fn may_go_on(&mut self) -> bool {
        let (goes_on, waited) = timed(|| match self.take {
            Some(_) => self.write_due(true),
            None => self.shared.queue.await_buffer(self.thread, &self.claim).is_some(),
        });
        self.waited += waited;
        goes_on
    }

    /// Writes parts until the run ends or, if this thread `has_work`, until it may go on with that. Tells which.
    fn write_due(&mut self, has_work: bool) -> bool {
        while let (None, Some(take)) = (&self.outcome, &mut self.take) {
            match self.shared.queue.next_due(has_work.then_some(&self.claim)) {
                Due::Work => return true,
                Due::Finish(outcome) => self.outcome = Some(outcome.map_err(Stop::Failed)),
                Due::Page(encoded, _) => {
                    let cost = encoded.cost();
                    let written = encoded.0.map_or(Ok(()), |part| part.and_then(&mut *take));
                    self.outcome = written.err().map(|error| Err(Stop::Io(error)));
                    self.shared.queue.release(cost);
                }
            }
        }
        false
    }
}
