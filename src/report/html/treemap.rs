//! Splits a rectangle into tiles whose areas follow some weights, as near to squares as Bruls's method gets them.

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tile {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// The weights are above zero, and the greatest comes first.
pub fn tiles(weights: &[u64], mut room: Tile) -> Vec<Tile> {
    let scale = room.width * room.height / weights.iter().map(|weight| *weight as f64).sum::<f64>();
    let areas: Vec<_> = weights.iter().map(|weight| *weight as f64 * scale).collect();
    let (mut tiles, mut rest) = (Vec::new(), &areas[..]);
    while !rest.is_empty() {
        // A strip runs along the shorter side, and takes tiles as long as that makes its worst one better.
        let side = room.width.min(room.height);
        let grows_worse = |count: &usize| worst_ratio(&rest[..count + 1], side) > worst_ratio(&rest[..*count], side);
        let strip;
        (strip, rest) = rest.split_at((1..rest.len()).find(grows_worse).unwrap_or(rest.len()));
        room = lay_strip(strip, room, &mut tiles);
    }
    tiles
}

fn worst_ratio(strip: &[f64], side: f64) -> f64 {
    let thickness = strip.iter().sum::<f64>() / side;
    strip.iter().map(|area| area / (thickness * thickness)).map(|ratio| ratio.max(1.0 / ratio)).fold(0.0, f64::max)
}

/// Gives the room that is left.
fn lay_strip(strip: &[f64], room: Tile, tiles: &mut Vec<Tile>) -> Tile {
    let is_column = room.width >= room.height;
    let thickness = strip.iter().sum::<f64>() / room.width.min(room.height);
    let mut done = 0.0;
    for length in strip.iter().map(|area| area / thickness) {
        tiles.push(match is_column {
            true => Tile { y: room.y + done, width: thickness, height: length, ..room },
            false => Tile { x: room.x + done, width: length, height: thickness, ..room },
        });
        done += length;
    }
    match is_column {
        true => Tile { x: room.x + thickness, width: room.width - thickness, ..room },
        false => Tile { y: room.y + thickness, height: room.height - thickness, ..room },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_have_their_weights_as_areas_and_do_not_overlap() {
        let weights = [6, 6, 4, 3, 2, 2, 1];
        let all = tiles(&weights, Tile { x: 0.0, y: 0.0, width: 6.0, height: 4.0 });
        assert_eq!(all[0], Tile { x: 0.0, y: 0.0, width: 3.0, height: 2.0 });
        for (index, (tile, weight)) in all.iter().zip(weights).enumerate() {
            assert!((tile.width * tile.height - weight as f64).abs() < 1e-9);
            assert!(tile.x + tile.width < 6.0 + 1e-9 && tile.y + tile.height < 4.0 + 1e-9);
            let is_before =
                |other: &Tile| other.x + other.width < tile.x + 1e-9 || other.y + other.height < tile.y + 1e-9;
            assert!(all[..index].iter().all(is_before));
        }
    }
}
