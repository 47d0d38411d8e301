//! Which of a zone's periods holds at a time. Times are seconds since 1970, in UTC or on the zone's wall clock.

use crate::calendar::{EPOCH, SECONDS_IN_DAY, civil};
use crate::zoneinfo::footer::Change;

/// A way in which the clocks are set.
#[derive(Clone, Copy)]
pub(super) struct Period {
    pub offset: i64,
    pub is_dst: bool,
}

/// What holds after the last transition. The numbers are those of periods.
#[derive(Clone, Copy)]
pub(super) enum Future {
    Fixed(usize),
    Yearly { standard: usize, summer: usize, start: Change, end: Change },
}

/// A change from one period to another.
#[derive(Clone, Copy)]
struct Transition {
    utc: i64,
    from: usize,
    to: usize,
}

pub(super) struct Rules {
    pub periods: Vec<Period>,
    transitions: Vec<Transition>,
    pub future: Future,
}

impl Rules {
    /// Each change is a time and the number of the period that it starts.
    pub fn new(periods: Vec<Period>, changes: &[(i64, usize)], future: Future) -> Rules {
        let mut from = periods.iter().position(|period| !period.is_dst).unwrap_or(0);
        let transitions = changes
            .iter()
            .map(|&(utc, to)| Transition { utc, from: std::mem::replace(&mut from, to), to })
            .collect();
        Rules { periods, transitions, future }
    }

    pub fn size(&self) -> usize {
        size_of_val(&self.transitions[..]) + size_of_val(&self.periods[..])
    }

    /// The only period, if the zone has never had another.
    pub fn only_period(&self) -> Option<usize> {
        let Future::Fixed(last) = self.future else { return None };
        let is_alike = |period: &Period| period.offset == self.periods[last].offset;
        (self.periods.len() <= 2 && self.periods.iter().all(is_alike)).then_some(last)
    }

    /// How far each period is ahead of standard time. A file does not say, so it is judged from the standard periods
    /// next to it, and is otherwise taken to be an hour.
    pub fn dst_shifts(&self) -> Vec<i64> {
        let mut shifts = vec![0; self.periods.len()];
        let against = |period: Period, other: usize| {
            let other = self.periods[other];
            Some(period.offset - other.offset).filter(|&shift| shift != 0 && !other.is_dst)
        };
        for (at, transition) in self.transitions.iter().enumerate().skip(1) {
            let period = self.periods[transition.to];
            if period.is_dst && shifts[transition.to] == 0 {
                let next = self.transitions.get(at + 1);
                let shift = against(period, transition.from).or_else(|| against(period, next?.to));
                shifts[transition.to] = shift.unwrap_or(0);
            }
        }
        for (shift, period) in shifts.iter_mut().zip(&self.periods) {
            if period.is_dst && *shift == 0 {
                *shift = 3600;
            }
        }
        if let Future::Yearly { standard, summer, .. } = self.future {
            shifts[summer] = self.periods[summer].offset - self.periods[standard].offset;
        }
        shifts
    }

    /// The year's two transitions, in order.
    fn yearly(&self, time: i64) -> Option<[Transition; 2]> {
        let Future::Yearly { standard, summer, start, end } = self.future else { return None };
        let year = civil(EPOCH + time.div_euclid(SECONDS_IN_DAY)).0;
        let transition = |change: Change, from: usize, to| Transition {
            utc: change.in_year(year) - self.periods[from].offset,
            from,
            to,
        };
        let (start, end) = (transition(start, standard, summer), transition(end, summer, standard));
        Some(if start.utc < end.utc { [start, end] } else { [end, start] })
    }

    /// The period at a time, and the latest transition before it. `time_of` tells when a transition counts as past.
    fn find(&self, time: i64, time_of: impl Fn(&Transition) -> i64) -> (usize, Option<Transition>) {
        let search = |transitions: &[Transition]| match transitions
            .partition_point(|transition| time_of(transition) <= time)
            .checked_sub(1)
        {
            Some(latest) => (transitions[latest].to, Some(transitions[latest])),
            None => (transitions[0].from, None),
        };
        let last = self.transitions.last().copied();
        if last.is_some_and(|last| time <= time_of(&last)) {
            return search(&self.transitions);
        }
        let (period, latest) = match (self.future, self.yearly(time)) {
            (_, Some(yearly)) => search(&yearly),
            (Future::Fixed(period) | Future::Yearly { standard: period, .. }, None) => (period, None),
        };
        (period, [last, latest].into_iter().flatten().max_by_key(|transition| transition.utc))
    }

    /// The period of a reading of the wall clock. In a repeated or skipped time, `fold` chooses the later.
    pub fn at_wall(&self, wall: i64, fold: bool) -> usize {
        let time_of = |transition: &Transition| {
            let (from, to) = (self.periods[transition.from].offset, self.periods[transition.to].offset);
            transition.utc.saturating_add(if fold { from.min(to) } else { from.max(to) })
        };
        self.find(wall, time_of).0
    }

    /// The period at a moment, and whether the wall clock has given that reading once before.
    pub fn at_utc(&self, utc: i64) -> (usize, bool) {
        let (period, latest) = self.find(utc, |transition| transition.utc);
        let set_back = |latest: Transition| self.periods[latest.from].offset - self.periods[period].offset;
        (period, latest.is_some_and(|latest| utc.saturating_sub(latest.utc) < set_back(latest)))
    }
}
