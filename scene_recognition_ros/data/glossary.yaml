# Spellings apply to every label set. The other two lists serve trained models and taught rooms; presets have rooms.yaml.

# Names that data sets or people spell in a way that the text encoder reads badly.
spellings:
  airport inside: airport terminal
  artstudio: art studio
  bakery: bakery shop
  bowling: bowling alley
  butchers shop: butcher shop
  children room: child's room
  childs room: child's room
  church inside: indoor church
  clothingstore: clothing store
  computerroom: computer room
  dentaloffice: dentist's office
  dentists office: dentist's office
  diningroom: dining room
  fastfood restaurant: fast food restaurant
  gameroom: game room
  grocerystore: grocery store
  hairsalon: hair salon
  hospitalroom: hospital room
  inside bus: bus interior
  inside subway: subway interior
  jewelleryshop: jewelry shop
  kindergarden: kindergarten classroom
  kindergarden classroom: kindergarten classroom
  lab: laboratory
  laboratorywet: wet laboratory
  livingroom: living room
  movietheater: movie theater
  museum indoor: museum
  nurses station: nurses' station
  poolinside: indoor swimming pool
  prisoncell: prison cell
  shoeshop: shoe shop
  stage indoor: stage
  stairscase: staircase
  studiomusic: music studio
  toystore: toy store
  trainstation: train station
  videostore: video store
  waitingroom: waiting room
  winecellar: wine cellar

# Other names and kinds of a room. One that is a label of its own, or that two labels
# of the set would share, counts for neither.
kinds:
  bathroom: [restroom, shower, toilet]
  bedroom: [hotel room, dorm room, child's room, bedchamber, nursery, youth hostel]
  cafeteria: [food court, dining hall, canteen]
  checkout: [checkout counter]
  classroom: [kindergarten classroom, lecture room]
  closet: [walk-in closet, dressing room]
  conference room: [meeting room, conference center]
  copy room: [printer room]
  corridor: [hallway]
  elevator: [elevator door, elevator interior]
  escalator: [indoor escalator]
  examination room: [doctor's office]
  fitting room: [dressing room]
  garage: [indoor garage, indoor parking garage]
  grocery store: [supermarket]
  gym: [indoor gymnasium, fitness center, martial arts gym]
  hair salon: [beauty salon]
  hallway: [corridor]
  home office: [office]
  hospital room: [hospital ward, operating room]
  kitchen: [kitchenette, galley, restaurant kitchen, break room]
  laboratory: [biology laboratory, chemistry lab, physics laboratory, clean room]
  laundry room: [laundromat, utility room]
  library: [indoor library]
  living room: [television room]
  lobby: [reception, entrance hall, waiting room, elevator lobby]
  lounge: [living room]
  meeting room: [conference room]
  office: [office cubicles, home office, open-plan office, computer room]
  pharmacy: [drugstore]
  radiology room: [x-ray room, mri room]
  restroom: [bathroom]
  server room: [data center]
  shopping mall: [indoor shopping mall, department store]
  staircase: [stairwell]
  stairs: [staircase]
  storage room: [pantry, basement, attic]
  store: [supermarket, clothing store, bookstore, candy store, bakery shop, butcher shop, hardware store,
          department store, gift shop, shoe shop, toyshop, drugstore, indoor general store]
  supermarket: [grocery store]
  toilet: [bathroom]
  warehouse: [indoor warehouse]
  workshop: [repair shop, machine shop, woodworking shop]

# Views that show no room at all.
no_room:
  - blank wall
  - bare floor
  - ceiling
  - black screen
  - blank white page
  - pattern of random noise
  - test pattern
  - close-up of a face
  - screenshot
