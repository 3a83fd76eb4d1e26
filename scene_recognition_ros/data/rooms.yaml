# What the recognizer knows of rooms: what each looks like, and which objects are in it.
# It is model-written, from general knowledge. docs/labels.md explains the fields and how to extend them.
#
#   names      Other names of the same room. A label with one of these names is this room.
#   kinds      Narrower kinds of it. A label with one of these names takes this room's objects.
#   usually, often, sometimes
#              Objects, by how many such rooms have one. An object that is not listed is rare there.

# Objects that say nothing of the room.
anywhere: >-
  blank wall, white wall, painted wall, corner of a wall, brick wall, wood paneling, ceiling, ceiling light,
  ceiling tiles, air vent, air conditioner, radiator, door handle, window, window with blinds, window with curtains,
  window sill, view out of a window, light switch, power outlet, thermostat, wall clock, picture on a wall, poster,
  calendar, trash can, recycling bin, potted plant, chair, table, cabinet, shelf, pillar, person, hand,
  legs of a person, backpack, handbag, jacket, cardboard box, bottle, cell phone, fire alarm, sign, logo,
  shadow on a wall, electric fan, umbrella, door, closed door, open door, wooden door, door frame, baseboard,
  framed certificates, skylight, wall lamp, wallpaper, underside of a table, chair legs, table top,
  open doorway to another room

# Views that show no room. A camera that has only these doesn't know where it is.
no_room: >-
  bare floor, close-up of a floor, close-up of a carpet, grey floor seen from above, linoleum floor seen from above,
  tiled floor seen from above, wooden floor seen from above, concrete floor seen from above, cables on the floor,
  furniture legs on a floor, caster wheels on a floor, feet on a floor, blurry picture, fogged lens, out of focus blur,
  black screen, dark underexposed picture, blank white page, random noise, test pattern, close-up of a face, screenshot,
  close-up of fabric, finger over the lens

rooms:
  # Homes
  bathroom:
    names: restroom, toilet, washroom, lavatory, wc
    kinds: shower, public restroom, accessible toilet, shower room
    usually: toilet, washbasin, mirror above a sink, tiled wall, toilet paper
    often: shower, shower curtain, glass shower door, bathtub, towel, towel rail, bathroom vanity, grab bars,
      soap dispenser, faucet, toilet stalls, paper towel dispenser, mirror
    sometimes: urinal, hand dryer, bidet, toothbrush, toiletries, bath mat, hair dryer, washing machine, laundry basket
  bedroom:
    kinds: hotel room, dorm room, bedchamber, youth hostel, guest room, care home bedroom, child's room, nursery, berth,
      small bedroom
    usually: bed, pillows, duvet, bedside table, wardrobe
    often: double bed, single bed, headboard, bedside lamp, chest of drawers, curtains, mirror, armchair,
      television on a wall, writing desk
    sometimes: bunk bed, crib, dressing table, teddy bear, clothes on hangers, rug, suitcase, television, sofa,
      bookcase, laundry basket, ceiling fan, toys, laptop, book, framed photographs, table lamp, sloped ceiling, cat,
      adjustable bed, hospital bed, overbed table, wheelchair, closet shelves, shoes under a bed, washbasin,
      blankets on a bed
  closet:
    kinds: walk-in closet, dressing room, cloakroom
    usually: clothes on hangers, clothes rail, closet shelves
    often: folded clothes, shoe rack, empty hangers, wardrobe
    sometimes: suitcase, storage boxes, mirror, chest of drawers, tie
  dining room:
    kinds: dining area, dinette home
    usually: dining table, dining chairs, dining table with chairs
    often: pendant lamp over a table, sideboard, place settings, tablecloth, vase of flowers, chandelier, china cabinet,
      dishes on a table, wooden chairs around a table
    sometimes: fruit bowl, wine glass, plate of food, bowl, cup, cutlery, candles, curtains, rug, fireplace,
      wooden table top, kitchen cabinets, sofa, round table with chairs, many tables and chairs,
      cereal boxes on a table, mugs on a table, plates, patio doors
  kitchen:
    kinds: kitchenette, galley, office kitchen, break room, kitchen with a dining table, staff kitchen,
      kitchen of an apartment
    usually: kitchen cabinets, kitchen counter, kitchen sink, refrigerator, stove, oven, microwave
    often: range hood, dishwasher, kettle, coffee machine, toaster, kitchen island, pots and pans, dish rack, faucet,
      cup, bowl, plates, kitchen drawers, tiled backsplash, dining table with chairs, food on a counter, paper towels,
      kitchen appliances
    sometimes: bar stools, cutting board, knife, cutlery, fruit bowl, spice jars, water cooler, vending machine,
      dining table, dining chairs, wooden table top, mugs on a table, food packages, washing machine, tiled wall,
      plate of food, wine glass, banana, apple, orange, round table with chairs, magazines on a table, utility sink,
      cereal boxes on a table, dishes on a table, cabinets with glass doors, notice board, sandwich, pizza, blender
  laundry room:
    kinds: laundromat, utility room
    usually: washing machine, tumble dryer
    often: laundry basket, detergent bottles, ironing board, drying rack, utility sink, row of washing machines
    sometimes: water heater, folded clothes, towel, cleaning supplies, vacuum cleaner
  living room:
    names: lounge, sitting room, family room
    kinds: television room, common room, living room of an apartment, parlor, small living room, empty living room
    usually: sofa, coffee table, television, cushions on a sofa
    often: armchair, tv stand, rug, floor lamp, table lamp, curtains, bookcase, fireplace, television on a wall,
      framed photographs, remote control, sectional sofa, leather couch
    sometimes: piano, sideboard, dining table with chairs, vase of flowers, ceiling fan, chandelier, toys, book,
      magazines on a table, chest of drawers, patio doors, cat, dog, kitchen cabinets, lounge chairs, mirror,
      mugs on a table, laptop, front door of a house, dining table, blankets on a bed
  garage:
    kinds: indoor garage, indoor parking garage, car repair garage
    usually: car, garage door, parked cars
    often: bicycle, motorcycle, tires, concrete pillars, parking bays, tools on a wall, metal shelving
    sometimes: workbench, lawn mower, ladder, tool chest, storage boxes, car lift, paint cans, roller door, truck,
      pipes and ducts, floor markings, large empty hall
  storage room:
    names: storeroom, stockroom, supply room
    kinds: pantry, basement, attic, archive, janitor's closet, cellar
    usually: metal shelving, storage boxes, stacks of boxes
    often: shelves of supplies, cleaning supplies, plastic crates, clutter
    sometimes: ladder, mop and bucket, stacked chairs, jars and cans, food packages, shelves of binders, vacuum cleaner,
      water heater, paint cans, suitcase, pipes and ducts, sloped ceiling
  playroom:
    names: game room
    kinds: recreation room, ball pit, poolroom home, poolroom establishment, amusement arcade
    often: toys, pool table, foosball table, table tennis table, play mat
    sometimes: arcade machines, dartboard, sofa, television, teddy bear, plastic balls, bean bag

  # Getting about
  corridor:
    names: hallway, hall, passage
    kinds: office corridor, hotel corridor, hospital corridor, school corridor, hallway of a house, narrow corridor,
      entrance hallway, upstairs hallway, covered walkway, basement corridor, corridor with doors
    usually: long narrow passage, row of doors, door at the end of a passage, doorways to several rooms, door,
      closed door, open door, wooden door, door frame, open doorway to another room
    often: exit sign, fire door, double doors, fire extinguisher, notice board, handrail along a wall, numbered door,
      row of pictures on a wall, direction sign, glass partition, glass door, front door of a house
    sometimes: lockers, bench, elevator doors, drinking fountain, runner rug, display case, coat hooks,
      research posters, hand sanitizer, fire hose cabinet, waiting chairs, stair railing, stairs, console table,
      vending machine, pipes and ducts, large empty hall, balcony railing, banister, balustrade, floor markings, mirror,
      tiled wall, sloped ceiling, company logo on a wall, glass entrance doors, doormat, stone arches, wheelchair,
      shoe rack, row of windows, cubicle partitions, glass-walled offices along a passage
  staircase:
    names: stairs, stairwell, stairway
    kinds: stair landing, spiral staircase, flight of stairs
    usually: stairs, stair railing, steps going down, steps going up
    often: banister, wooden stairs, concrete stairs
    sometimes: fire door, exit sign, fire extinguisher, balustrade, spiral stairs, handrail along a wall,
      sloped ceiling, direction sign
  elevator:
    names: lift
    kinds: elevator interior, elevator door, elevator shaft
    usually: elevator buttons, elevator doors, inside of a metal lift cabin
    often: mirror, handrail along a wall
  escalator:
    kinds: indoor escalator
    usually: escalator
    often: balustrade, shop fronts
    sometimes: direction sign, moving walkway, crowd
  lobby:
    names: foyer
    kinds: reception, entrance hall, waiting room, elevator lobby, hotel lobby, office lobby, reception area,
      clinic reception, school entrance hall, grand entrance hall, atrium public, mezzanine
    usually: reception desk, glass entrance doors, lounge chairs
    often: waiting chairs, sofa, armchair, coffee table, large planters, polished marble floor, high glass facade,
      elevator doors, company logo on a wall, information screen, brochure stand, roll-up banner, doormat, bench,
      glass door, large empty hall
    sometimes: turnstiles, revolving door, chandelier, stairs, balustrade, display case, notice board, vending machine,
      mailboxes, exit sign, direction sign, double doors, suitcase, sculpture, water cooler, television on a wall,
      vase of flowers, hand sanitizer, magazines on a table, flags, glass partition, fire extinguisher, fire door,
      museum exhibits, stone arches, check-in counters, wheelchair, row of pictures on a wall, mirrored wall,
      desk with a computer, row of windows, exhibit panels, round table with chairs, rug, tiled wall, concrete pillars,
      doorways to several rooms

  # Work and study
  office:
    kinds: office cubicles, home office, open-plan office, private office, study, manager's office, office with desks,
      cubicle office
    usually: office desk, office chair, computer monitor, desk with a computer, keyboard
    often: cubicle partitions, filing cabinet, laptop, desk phone, papers on a desk, shelves of binders, printer,
      computer mouse, drawer unit under a desk, office chair wheels, rows of desks with monitors, whiteboard, bookcase,
      glass partition, computer tower under a desk, aisle between cubicles
    sometimes: desk lamp, notice board, writing desk, photocopier, sofa, armchair, book, cup, mugs on a table,
      coat rack, water cooler, research posters, round table with chairs, scissors, wooden table top, lockers,
      shelves of supplies, metal shelving, clutter, storage boxes, television on a wall, television,
      cabinets with glass doors, pens and notebooks on a desk, glass door, glass-walled offices along a passage
  conference room:
    names: meeting room, boardroom
    kinds: conference center, small meeting room
    usually: conference table, long table with office chairs
    often: projector screen, television on a wall, whiteboard, office chair, conference phone, flip chart, projector,
      tables in a u shape
    sometimes: glass partition, laptop, lectern, rows of chairs, round table with chairs, wooden table top, flags,
      office chair wheels, television, pens and notebooks on a desk, stacked chairs, rows of desks and chairs,
      dining table, glass door
  copy room:
    names: printer room
    usually: photocopier, printer
    often: reams of paper, paper shredder, shelves of supplies
    sometimes: mailboxes, notice board, filing cabinet
  server room:
    names: data center
    usually: server racks, network cables
    often: network switches, cable trays
    sometimes: electrical cabinets, computer monitor
  classroom:
    kinds: kindergarten classroom, lecture room, school classroom, seminar room, computer classroom, computer lab,
      training room, art classroom, computer room
    usually: school desks, rows of desks and chairs, whiteboard, school chairs
    often: blackboard, teacher's desk, projector screen, projector, interactive whiteboard, educational posters,
      notice board, rows of desks with monitors
    sometimes: children's drawings, small colorful chairs, toys, bookcase, lectern, world map, rows of chairs,
      tiered seats, cubbies, desk with a computer, television on a wall, tables in a u shape, play mat, flags,
      many tables and chairs, long table with office chairs, fire door, office chair, computer monitor, row of windows,
      stacked chairs, lockers, laptop, keyboard
  library:
    kinds: indoor library, reading room
    usually: bookshelves, rows of bookshelves, book
    often: tables with reading lamps, bookcase, magazine rack, book cart
    sometimes: lounge chairs, desk with a computer, reception desk, round table with chairs, brochure stand,
      many tables and chairs, rows of desks and chairs, large empty hall, rows of desks with monitors
  laboratory:
    kinds: biology laboratory, chemistry lab, physics laboratory, clean room, wet laboratory, electronics lab,
      teaching laboratory, engineering lab, medical laboratory
    usually: lab bench, scientific instruments, lab equipment
    often: fume hood, microscope, lab glassware, reagent bottles, lab stools, lab sink, lab cabinets, oscilloscope,
      electronic test equipment, analytical instrument with a computer, lab freezer, experimental rig,
      cabinets with glass doors
    sometimes: centrifuge, pipettes, lab coat, gas cylinders, optical table, robot arm, 3d printer, whiteboard,
      computer monitor, desk with a computer, research posters, eyewash station, anatomical model, pipes and ducts,
      testing machine, electrical cabinets, soldering station, workbench, refrigerator, interactive whiteboard,
      rows of desks and chairs, teacher's desk, office chair, large work table, laptop, industrial machinery, keyboard
  workshop:
    kinds: repair shop, machine shop, woodworking shop, makerspace, metal workshop, craft workshop,
      restoration workshop, industrial workshop
    usually: workbench, hand tools, machine tools, tools on a wall
    often: lathe, drill press, milling machine, table saw, bench vise, tool chest, power tools, cnc machine, timber,
      band saw, large work table, shelves of tools, tools on a table
    sometimes: welding equipment, 3d printer, laser cutter, metal shelving, ladder, air compressor, pipes and ducts,
      roller door, gas cylinders, soldering station, electrical cabinets, overhead crane, industrial machinery, engine,
      paint cans, clutter, floor markings, testing machine, sewing machine, robot arm, bicycle,
      cabinets with glass doors, easel, shelves of supplies, rolls of material, storage boxes, lab stools, cable trays,
      steel roof trusses, scissors, experimental rig
  cafeteria:
    names: canteen
    kinds: food court, dining hall, school canteen
    usually: rows of dining tables, serving counter, many tables and chairs
    often: food trays, buffet, menu board, round table with chairs, vending machine, drinks fridge
    sometimes: coffee machine, dining table with chairs, cash register, bar stools, plate of food, booth seating,
      dining chairs, cup, dishes on a table, mugs on a table, wooden chairs around a table, wooden table top,
      row of windows, large empty hall, stacked chairs
  gym:
    names: fitness center
    kinds: indoor gymnasium, martial arts gym, weight room, sports hall
    usually: exercise machines, treadmill, dumbbells
    often: weight bench, exercise bike, barbell, exercise mats, mirrored wall
    sometimes: punching bag, basketball hoop, court lines, wall bars, sports ball, large empty hall
  locker room:
    names: changing room
    usually: lockers, bench between lockers
    sometimes: coat hooks, bench, shower, towel, tiled wall
  auditorium:
    kinds: movie theater, concert hall, stage, indoor movie theater, theater indoor seats, theater indoor procenium,
      indoor podium, orchestra pit
    usually: tiered seats, theater seats, stage
    often: stage curtain, stage lights, projector screen, lectern
    sometimes: rows of chairs, piano, crowd, musicians, large empty hall
  plant room:
    names: boiler room
    kinds: engine room, mechanical room, electrical room, control room
    usually: boilers and pumps, pipes and valves
    often: electrical cabinets, pipes and ducts, control panel, water heater

  # Hospitals
  hospital room:
    names: patient room, ward
    kinds: hospital ward, operating room, examination room, intensive care unit, treatment room, clinic room
    usually: hospital bed, medical equipment
    often: patient monitor, iv pole, privacy curtain, overbed table, medical gas outlets, adjustable bed, medical cart,
      examination couch, hand sanitizer
    sometimes: wheelchair, stretcher, surgical lights, operating table, medical mannequin, bedside table, washbasin,
      armchair, television on a wall, bed, pillows, single bed, medical supplies, paper towel dispenser,
      computer monitor, fire door, cabinets with glass doors, soap dispenser, dental chair, anatomical posters,
      television, desk with a computer
  examination room:
    kinds: doctor's office, dentist's office, veterinarians office
    usually: examination couch, medical equipment
    often: medical supplies, washbasin, desk with a computer, anatomical posters, medical cart, hand sanitizer
    sometimes: dental chair, privacy curtain, weighing scale, office chair, paper towel dispenser
  operating room:
    usually: operating table, surgical lights, medical equipment
    often: anesthesia machine, patient monitor, surgeons, medical cart, iv pole
  radiology room:
    kinds: x-ray room, mri room
    usually: ct scanner, x-ray machine
    often: mri scanner, medical equipment, examination couch
    sometimes: computer monitor, ultrasound machine
  nurses' station:
    usually: nurses at a counter, reception desk, computer monitor
    often: medical cart, shelves of binders, whiteboard, office chair, desk phone, hand sanitizer
    sometimes: medical supplies, printer, patient monitor
  waiting room:
    usually: waiting chairs, rows of chairs
    often: magazines on a table, brochure stand, television on a wall, reception desk, armchair
    sometimes: water cooler, coffee table, sofa, toys, notice board, vending machine, lounge chairs
  pharmacy:
    names: drugstore
    usually: shelves of medicines, shop counter
    often: shelves of products, cash register, toiletries
    sometimes: price tags, lab coat

  # Industry
  warehouse:
    kinds: indoor warehouse, distribution center, warehouse aisle, empty warehouse
    usually: pallet racks, pallets, stacks of boxes
    often: forklift, pallet jack, steel roof trusses, floor markings, roller door, metal shelving, plastic crates,
      large empty hall
    sometimes: conveyor belt, table with parcels and tape, barrels, overhead crane, ladder, concrete pillars,
      pipes and ducts
  assembly line:
    kinds: indoor factory, auto factory, production hall, indoor brewery, cheese factory
    usually: conveyor belt, industrial machinery
    often: robot arm, factory workers, floor markings, steel roof trusses, plastic crates
    sometimes: overhead crane, workbench, control panel, pallets, cnc machine, steel tanks, car
  loading dock:
    usually: roller door, dock leveler, truck
    often: pallets, forklift, pallet jack, bollards, floor markings
    sometimes: stacks of boxes
  packing area:
    usually: table with parcels and tape, stacks of boxes, packing tape
    often: conveyor belt, bubble wrap, plastic crates, parcels
    sometimes: pallets, metal shelving, weighing scale, computer monitor, printer

  # Shops
  store:
    names: shop
    kinds: supermarket, clothing store, bookstore, candy store, bakery shop, butcher shop, hardware store,
      department store, gift shop, shoe shop, toyshop, drugstore, indoor general store, convenience store,
      electronics store, showroom
    usually: shelves of products, price tags, product displays
    often: cash register, shop counter, shopping aisle, clothing racks, display case, sale signs, drinks fridge
    sometimes: shopping cart, mannequins, fruit and vegetable stands, shelves of shoes, food packages, souvenirs,
      folded clothes, bookshelves, bread and pastries, toys, electronics on display, shelves of medicines,
      jewelry display, wine bottles
  supermarket:
    names: grocery store
    kinds: indoor market, convenience store
    usually: shopping aisle, shelves of products, food packages, price tags
    often: fruit and vegetable stands, shopping cart, drinks fridge, freezer cabinets, sale signs
    sometimes: checkout conveyor, meat counter, bread and pastries, wine bottles, banana, apple, orange, broccoli,
      carrot
  checkout:
    kinds: checkout counter, ticket booth
    usually: cash register, checkout conveyor, card terminal
    often: self-checkout machines, shop counter, shopping cart
  bakery shop:
    kinds: bakery kitchen, ice cream parlor, candy store
    usually: bread and pastries, cake
    often: display case, shop counter, donut, menu board
    sometimes: sweets, ice cream, cash register, oven, coffee machine
  butcher shop:
    kinds: deli, delicatessen
    usually: meat counter
    often: sausages, cheese, shop counter, price tags, weighing scale
    sometimes: sandwich, knife, menu board
  bookstore:
    kinds: video store, music store
    usually: bookshelves, books on display tables, book
    often: rows of bookshelves, sale signs, magazine rack
    sometimes: cash register, price tags, shop counter
  clothing store:
    kinds: shoe shop, fabric store, thriftshop
    usually: clothing racks, clothes on hangers
    often: mannequins, folded clothes, shelves of shoes, sale signs
    sometimes: mirror, cash register, price tags, tie
  fitting room:
    usually: changing room curtains, mirror
    often: coat hooks, bench, clothes on hangers
  electronics store:
    usually: electronics on display, wall of televisions
    often: laptop, price tags, product displays, sale signs, shelves of products
    sometimes: washing machine, refrigerator
  hardware store:
    usually: shelves of tools, shopping aisle
    often: paint cans, power tools, price tags, timber, shelves of products
    sometimes: ladder, pallet racks, shopping cart
  gift shop:
    kinds: toyshop, toy store, jewelry shop, florist, indoor florist shop, pet shop, indoor bazaar, indoor flea market
    usually: product displays
    often: souvenirs, toys, jewelry display, bouquets, display case, shelves of products, shop counter
  shopping mall:
    names: mall
    kinds: indoor shopping mall, department store, auto showroom, indoor booth
    usually: shop fronts, large empty hall
    often: escalator, balustrade, crowd, polished marble floor, sale signs
    sometimes: bench, mannequins, large planters, direction sign
  beauty salon:
    names: hair salon
    usually: salon chairs, row of mirrors
    often: hair washing basins, hair dryer, toiletries

  # Eating and going out
  restaurant:
    kinds: coffee shop, fast food restaurant, indoor diner, pizzeria, sushi bar, indoor bistro, buffet, dining car
    usually: restaurant tables, many tables and chairs
    often: place settings, booth seating, menu board, espresso bar, tablecloth, plate of food, wine glass,
      dining table with chairs
    sometimes: bar counter, bar stools, buffet, pizza, sandwich, hot dog, cake, cup, serving counter,
      round table with chairs, dishes on a table, wooden chairs around a table, dining table, dining chairs, cutlery
  restaurant kitchen:
    usually: stainless steel counters, commercial stoves
    often: pots and pans, range hood, chefs, oven
    sometimes: plates, kitchen sink, refrigerator, knife
  bar:
    kinds: indoor pub, beer hall, wet bar, discotheque
    usually: bar counter, liquor bottles, bar stools
    often: beer taps, wine glass, neon signs
    sometimes: pool table, booth seating, crowd, dartboard, dance floor
  banquet hall:
    kinds: ballroom
    usually: banquet tables, chandelier
    often: dance floor, place settings, tablecloth, dancers
    sometimes: stage, rows of chairs
  wine cellar:
    kinds: wine cellar barrel storage, wine cellar bottle storage
    usually: wine bottles, barrels
    often: stone vault
  casino:
    kinds: indoor casino
    usually: slot machines, gaming tables
    sometimes: neon signs, crowd
  museum:
    kinds: art gallery, natural history museum, science museum, exhibition hall
    usually: museum exhibits, paintings in a gallery
    often: display case, sculpture, exhibit panels
    sometimes: dinosaur skeleton, bench
  art studio:
    kinds: artists loft, art school
    usually: easel, canvases
    often: paints and brushes, sculpture, clutter
  music studio:
    kinds: tv studio, television studio, home theater, anechoic chamber, rehearsal room
    often: mixing console, microphones, acoustic panels, studio cameras, stage lights, drum kit, guitars, piano
  animal house:
    kinds: stable, indoor chicken coop, indoor kennel
    often: straw, animal pens, horse, cow, dog, bird
  church:
    kinds: indoor church, indoor cathedral, chapel, cloister, indoor cloister, indoor apse, pulpit, indoor mosque,
      indoor synagogue, throne room
    usually: pews, altar
    often: stained glass, stone vault, stone arches, candles
    sometimes: rows of chairs, lectern, sculpture, large empty hall, pipe organ, crucifix, timber roof beams
  courtroom:
    kinds: legislative chamber, jury box
    usually: judge's bench
    often: flags, tiered seats, lectern
  prison cell:
    kinds: jail cell, indoor jail
    usually: iron bars
    often: bunk bed, toilet
  indoor swimming pool:
    kinds: indoor jacuzzi, sauna, spa
    usually: swimming pool
    often: sun loungers, tiled wall
    sometimes: hot tub, sauna benches
  sports arena:
    kinds: indoor basketball court, indoor badminton court, indoor tennis court, indoor volleyball court, squash court,
      boxing ring, indoor wrestling ring, indoor ice skating rink, arena hockey, arena performance, arena rodeo,
      riding arena, bowling alley, indoor firing range
    often: court lines, bleachers, basketball hoop, ice rink, boxing ring, bowling lanes, sports net, athletes,
      sports ball, crowd
  greenhouse:
    kinds: indoor greenhouse, conservatory
    usually: rows of plants, glass roof
  aquarium:
    kinds: underwater ocean deep, underwater coral reef
    usually: fish
    often: coral, fish tank
  cave:
    kinds: catacomb, burial chamber, indoor cavern, grotto, tunnel, bank vault
    usually: rock walls
    often: stone vault

  # Travel
  station:
    kinds: airport terminal, train station, subway, subway station platform, train station platform, indoor bus station,
      baggage claim, indoor hangar
    often: departure board, train, station platform, check-in counters, crowd, suitcase, airplane, baggage carousel
    sometimes: turnstiles, escalator, waiting chairs, direction sign
  vehicle interior:
    kinds: bus interior, subway interior, train interior, car interior, airplane cabin, cockpit, van interior,
      limousine interior, car interior backseat, car interior frontseat, indoor pilothouse, indoor control tower,
      dinette vehicle
    usually: passenger seats
    often: steering wheel, dashboard, grab poles, control panel

  # Outdoors
  street:
    kinds: alley, crosswalk, downtown, plaza, highway, parking lot, residential neighborhood, gas station,
      outdoor market, bridge, driveway, promenade, shopfront, railroad track, runway, outdoor parking garage, airfield,
      aqueduct, army base, covered bridge exterior, heliport, landing deck, lift bridge, medina, phone booth, slum,
      toll plaza, train railway, viaduct, outdoor arrival gate, outdoor bazaar, outdoor scene, outdoor scene at night
    usually: road, sky, buildings, pavement
    often: parked cars, car, street lamps, traffic light, trees
    sometimes: bus, truck, bicycle, motorcycle, stop sign, fire hydrant, parking meter, bench, crowd, train, airplane
  outside of a building:
    kinds: building facade, house, campus, courtyard, office building, outdoor apartment building, skyscraper, castle,
      tower, palace, outdoor church, ruin, outdoor doorway, schoolhouse, temple asia, village, barn, lighthouse,
      mansion, abbey, arcade, arch, barndoor, basilica, beach house, boathouse, chalet, cottage, courthouse, embassy,
      fire escape, fire station, hospital, igloo, kasbah, manufactured home, mausoleum, motel, oast house, pagoda,
      pavilion, shed, ski lodge, temple east asia, temple south asia, tree house, water tower, windmill,
      outdoor bow window, outdoor cabin, outdoor cathedral, outdoor control tower, outdoor diner, outdoor garage,
      outdoor general store, outdoor greenhouse, outdoor hangar, outdoor hotel, outdoor hunting lodge, outdoor inn,
      outdoor library, outdoor monastery, outdoor mosque, outdoor museum, outdoor observatory, outdoor outhouse,
      outdoor planetarium, outdoor synagogue
    usually: facade, sky, buildings
    often: roof, pavement, trees, lawn, entrance canopy
    sometimes: parked cars, fence, hedge, flags, stone arches, outdoor steps, bench
  terrace:
    kinds: patio, porch, balcony exterior, balcony interior, veranda, roof garden, restaurant patio, beer garden,
      outdoor swimming pool, gazebo exterior, promenade deck, water park, outdoor hot tub, outdoor lido deck
    usually: garden furniture, sky
    often: balcony railing, wooden deck, parasol, trees, facade
    sometimes: barbecue, sun loungers, swimming pool, lawn, fence, hedge, patio doors, pavement
  garden:
    kinds: park, yard, lawn, playground, botanical garden, formal garden, japanese garden, vegetable garden,
      picnic area, cemetery, golf course, fountain, amusement park, campsite, carrousel, cottage garden, fairway,
      herb garden, putting green, sandbox, topiary garden, zen garden, outdoor chicken coop, outdoor kennel,
      outdoor labyrinth, outdoor tent
    usually: lawn, trees, sky
    often: flower beds, hedge, garden path, fence, bench
    sometimes: swings and slides, garden furniture, pond, dog, bird, frisbee, kite
  sports field:
    kinds: outdoor athletic field, baseball field, football field, soccer field, stadium baseball, stadium football,
      outdoor tennis court, raceway, racecourse, amphitheater, batters box, bullring, skatepark, stadium soccer,
      outdoor basketball court, outdoor driving range, outdoor ice skating rink, outdoor podium, outdoor stage,
      outdoor track, outdoor volleyball court
    usually: playing field, sky
    often: athletes, bleachers, sports net, sports ball, lawn
    sometimes: baseball bat, baseball glove, tennis racket, skateboard, horse
  countryside:
    kinds: field wild, field cultivated, forest broadleaf, forest path, rainforest, mountain, mountain snowy, valley,
      canyon, desert sand, pasture, farm, vineyard, ski slope, marsh, cliff, sky, badlands, bamboo forest, butte,
      corn field, corral, crevasse, desert road, desert vegetation, field road, forest needleleaf, forest road, glacier,
      hayfield, hill, mountain path, orchard, rice paddy, rock arch, rope bridge, ski resort, snowfield, swamp,
      tree farm, tundra, volcano, wheat field
    usually: sky, trees, fields
    often: mountains, forest, rocks, dirt track
    sometimes: snow, sand, cow, sheep, horse, bird, skis, snowboard, elephant, zebra, giraffe, bear
  waterside:
    kinds: beach, coast, ocean, harbor, river, lake natural, pier, canal urban, waterfall, boat deck, pond, dam, bayou,
      boardwalk, canal natural, creek, dock, fishpond, hot spring, ice floe, ice shelf, iceberg, islet, lagoon,
      lock chamber, moat water, raft, sandbar, sea cliff, swimming hole, waterfall block, waterfall fan,
      waterfall plunge, watering hole, wave
    usually: open water, sky
    often: boat, sand, rocks, trees
    sometimes: surfboard, bird, pond, mountains
  industrial site:
    kinds: construction site, industrial area, junkyard, landfill, excavation, oilrig, wind farm, electrical substation,
      archaelogical excavation, garbage dump, trench, outdoor nuclear power plant, outdoor oil refinery,
      outdoor power plant
    usually: sky, cranes and excavators
    often: scaffolding, rubble, shipping containers, truck, fence, steel tanks
    sometimes: steel towers

# Detectors' names for objects above.
aliases:
  couch: sofa
  tv: television
  tvmonitor: television
  dining table: table  # as COCO calls every table
  diningtable: table
  mouse: computer mouse
  remote: remote control
  hair drier: hair dryer
  motorbike: motorcycle
  fridge: refrigerator
  microwave oven: microwave
  gas stove: stove
  coffeemaker: coffee machine
  countertop: kitchen counter
  nightstand: bedside table
  fork: cutlery
  spoon: cutlery
  vase: vase of flowers
  mug: cup
  tap: faucet
  stairway: stairs
  sink: washbasin
  computer keyboard: keyboard
